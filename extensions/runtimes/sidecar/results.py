"""A tool's result, whether it comes as the answer or is published later, to any process."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from yarl import URL

from extensions.runtimes.base import ExtensionFault
from extensions.runtimes.sidecar.tokens import Token
from switchboard.core import bus
from switchboard.core.errors import Conflict, Forbidden, Invalid
from switchboard.core.jsonio import JsonObject
from tools.protocol import Output, Source, ToolError, as_text, reason_in

MAX_SOURCES, MAX_TITLE_CHARACTERS, MAX_URL_CHARACTERS = 50, 300, 2000
RECEIPT_SECONDS = 5
SHAPE = 'a JSON object with "result" or "error"'

_awaited: dict[str, asyncio.Future[JsonObject]] = {}


def _is_result(fields: JsonObject) -> bool:
    return "result" in fields or fields.get("error") is not None


def output_of(fields: JsonObject) -> Output:
    if not _is_result(fields):
        raise ExtensionFault(f"Its answer must be {SHAPE}.")
    if fields.get("error") is not None:
        raise ToolError(reason_in(fields["error"]))
    listed = fields.get("sources")
    candidates = listed[:MAX_SOURCES] if isinstance(listed, list) else []
    return Output(as_text(fields["result"]), sources=[each for each in map(_source, candidates) if each])


def _source(candidate: Any) -> Source | None:
    """Sources come from the open web, so a bad one is dropped and the result stands."""
    match candidate:
        case {"url": str(address)} if len(address) <= MAX_URL_CHARACTERS:
            with suppress(ValueError):
                if (url := URL(address.strip())).scheme in ("http", "https") and url.host:
                    title = candidate.get("title")
                    title = " ".join(title[:MAX_TITLE_CHARACTERS].split()) if isinstance(title, str) else ""
                    return {"title": title or url.host, "url": address.strip()}
    return None


@contextmanager
def awaited(call_id: str) -> Iterator[asyncio.Future[JsonObject]]:
    """Enter this before the request is sent, since the result may overtake the 202."""
    _awaited[call_id] = result = asyncio.Future[JsonObject]()
    try:
        yield result
    finally:
        _awaited.pop(call_id, None)


def _inbox_of(process: str) -> str:
    return f"sidecar-results.{process}"


async def listen() -> None:
    async with bus.Subscription(_inbox_of(bus.PROCESS_ID.hex)) as inbox:
        while True:
            envelope = await inbox.receive()
            if result := _awaited.pop(envelope["call"], None):
                result.set_result(envelope["fields"])
            await bus.send(envelope["reply_to"], {"type": "receipt", "is_taken": result is not None})


async def deliver(token: Token, call_id: str, fields: JsonObject) -> None:
    if not token.call or call_id != token.call:
        raise Forbidden("A token may answer only the call that it came with.")
    if not _is_result(fields):
        raise Invalid(f"The data must be {SHAPE}.")
    async with bus.Subscription() as receipts:
        envelope = {"type": "tool.result", "call": call_id, "fields": fields, "reply_to": receipts.address}
        await bus.publish(_inbox_of(token.process), envelope)
        with suppress(TimeoutError):
            async with asyncio.timeout(RECEIPT_SECONDS):
                if (await receipts.receive())["is_taken"]:
                    return
    raise Conflict("This call no longer awaits a result.")
