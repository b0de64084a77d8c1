"""The `anthropic` kind: Anthropic, and any server that speaks Messages."""

from collections.abc import AsyncGenerator
from functools import lru_cache
from typing import Any

import anthropic
import httpx2
import orjson

from chat.providers import errors, history, http, reader
from chat.providers.anthropic.relay import RelayDecoder, addressed
from chat.providers.anthropic.request import BLOCK_BINDING_BETA, SENT_AS, encode
from chat.providers.anthropic.response import MessageDecoder
from chat.providers.decoding import count
from chat.providers.parameters import EFFORTS
from chat.providers.types import Batch, Prompt, Usage
from chat.providers.upstream import Listing, Model, Upstream
from switchboard.core.jsonio import JsonObject, clean

# The version that this package's encoder and decoder are written for, whatever the SDK moves on to.
HEADERS: dict[str, str | anthropic.Omit] = {
    "anthropic-version": "2026-10-21",
    "anthropic-beta": anthropic.omit,
}


@lru_cache(256)
def _client(upstream: Upstream) -> anthropic.AsyncAnthropic:
    return anthropic.AsyncAnthropic(**http.sdk_options(upstream, *HEADERS), open_telemetry=False)


def ask(model: Model, prompt: Prompt, usage: Usage) -> AsyncGenerator[Batch]:
    return reader.read(lambda: history.send(model, prompt, encode, post), MessageDecoder(model, usage))


def relay(model: Model, body: JsonObject, usage: Usage) -> AsyncGenerator[Batch]:
    decoder = RelayDecoder(model, usage, is_streamed=bool(body.get("stream")))
    return reader.read(lambda: post(model.upstream, addressed(model, body)), decoder)


async def post(upstream: Upstream, body: JsonObject) -> http.Body:
    """A field that is named for one of HEADERS is sent as that header."""
    headers = {name: body.get(name, default) for name, default in HEADERS.items()}
    if "block_binding" in (body.get("thinking") or ()) and "anthropic-beta" not in body:
        headers["anthropic-beta"] = BLOCK_BINDING_BETA
    body = {name: value for name, value in body.items() if name not in HEADERS}
    # The SDK's plain `post` leaves both the request and the response as bytes.
    request = _client(upstream).post(
        "/v1/messages",
        content=orjson.dumps(body),
        options={"headers": headers, "timeout": http.patience(bool(body.get("stream")))},
        cast_to=httpx2.Response,
        stream=True,
    )
    return await http.body_of(upstream, request, anthropic.APIError)


async def list_models(upstream: Upstream) -> list[Listing]:
    listings: list[Listing] = []
    params: dict[str, object] = {"limit": 1000}
    while True:
        request = _client(upstream).get(
            "/v1/models",
            options={"headers": HEADERS, "params": params, "timeout": http.patience(True)},
            cast_to=httpx2.Response,
            stream=True,
        )
        page = await http.json_of(upstream, await http.body_of(upstream, request, anthropic.APIError))
        try:
            listings += [_listing(item) for item in page["data"] or ()]
            if not page.get("has_more") or page["last_id"] == params.get("after_id"):
                return listings
        except LookupError, TypeError, AttributeError:
            raise errors.Unintelligible(upstream) from None
        params["after_id"] = page["last_id"]


def _listing(item: Any) -> Listing:
    item = clean(item)
    can = item.get("capabilities")
    return Listing(
        name=item["id"].strip(),
        label=str(item.get("display_name") or ""),
        context_window=count(item.get("max_input_tokens")) or None,
        max_output_tokens=count(item.get("max_tokens")) or None,
        adaptive_thinking=bool(_supports(can, "thinking", "types", "adaptive")),
        sees_images=_supports(can, "image_input"),
        efforts=_efforts(can),
    )


def _supports(capabilities: Any, *path: str) -> bool | None:
    for name in (*path, "supported"):
        capabilities = capabilities.get(name) if isinstance(capabilities, dict) else None
    return capabilities if isinstance(capabilities, bool) else None


def _efforts(capabilities: Any) -> tuple[str, ...] | None:
    if _supports(capabilities, "effort") is None:
        return None
    levels = tuple(each for each in EFFORTS if _supports(capabilities, "effort", SENT_AS.get(each, each)))
    # "none" is sent as disabled thinking, which only some models refuse.
    can_stop = levels and _supports(capabilities, "thinking", "types", "disabled") is not False
    return ("none", *levels) if can_stop else levels
