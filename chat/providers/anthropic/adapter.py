"""The `anthropic` kind: Anthropic, and any server that speaks Messages."""

from collections.abc import AsyncGenerator
from functools import lru_cache
from typing import Any

import anthropic
import httpx2
import orjson

from chat.providers import errors, http, reader
from chat.providers.anthropic.request import encode
from chat.providers.anthropic.response import MessageDecoder
from chat.providers.decoding import count
from chat.providers.types import Batch, Prompt, Usage
from chat.providers.upstream import Listing, Model, Upstream
from switchboard.core.jsonio import JsonObject, clean

# The version that this package's encoder and decoder are written for, whatever the SDK moves on to.
HEADERS: dict[str, str | anthropic.Omit] = {
    "anthropic-version": "2026-10-21",
    "anthropic-beta": anthropic.omit,
}
BLOCK_BINDING_BETA = "thinking-binding-controls-2026-08-01"


@lru_cache(256)
def _client(upstream: Upstream) -> anthropic.AsyncAnthropic:
    return anthropic.AsyncAnthropic(**http.sdk_options(upstream, *HEADERS), open_telemetry=False)


def ask(model: Model, prompt: Prompt, usage: Usage) -> AsyncGenerator[Batch]:
    body = encode(model, prompt)
    return reader.read(lambda: post(model.upstream, body), MessageDecoder(model, usage))


async def post(upstream: Upstream, body: JsonObject) -> http.Body:
    headers = HEADERS
    if "block_binding" in body.get("thinking", ()):
        headers = headers | {"anthropic-beta": BLOCK_BINDING_BETA}
    # The SDK's plain `post` leaves both the request and the response as bytes.
    request = _client(upstream).post(
        "/v1/messages",
        content=orjson.dumps(body),
        options={"headers": headers, "timeout": http.patience(True)},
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
        except (LookupError, TypeError, AttributeError):
            raise errors.Unintelligible(upstream) from None
        params["after_id"] = page["last_id"]


def _listing(item: Any) -> Listing:
    item = clean(item)
    match item.get("capabilities"):
        case {"thinking": {"types": {"adaptive": {"supported": True}}}}:
            adaptive_thinking = True
        case _:
            adaptive_thinking = False
    return Listing(
        name=item["id"].strip(),
        label=str(item.get("display_name") or ""),
        context_window=count(item.get("max_input_tokens")) or None,
        max_output_tokens=count(item.get("max_tokens")) or None,
        adaptive_thinking=adaptive_thinking,
    )
