"""The `openai` kind: OpenAI, and any server that speaks Chat Completions."""

from collections.abc import AsyncGenerator
from functools import lru_cache
from typing import Any

import httpx2
import openai
import orjson

from chat.providers import errors, http, reader
from chat.providers.decoding import count
from chat.providers.openai.request import addressed, encode
from chat.providers.openai.response import CompletionDecoder, RelayDecoder
from chat.providers.types import Batch, Prompt, Usage
from chat.providers.upstream import Listing, Model, Upstream
from switchboard.core.jsonio import JsonObject, clean

CONTEXT_FIELDS = ("context_length", "context_window", "max_context_length", "max_model_len")


@lru_cache(256)
def _client(upstream: Upstream) -> openai.AsyncOpenAI:
    return openai.AsyncOpenAI(**http.sdk_options(upstream))


def ask(model: Model, prompt: Prompt, usage: Usage) -> AsyncGenerator[Batch]:
    body = addressed(model, encode(model, prompt))
    return reader.read(lambda: post(model.upstream, body), CompletionDecoder(model, usage))


def relay(model: Model, body: JsonObject, usage: Usage) -> AsyncGenerator[Batch]:
    return reader.read(lambda: post(model.upstream, addressed(model, body)), RelayDecoder(model, usage))


async def post(upstream: Upstream, body: JsonObject) -> http.Body:
    # The SDK's plain `post` leaves both the request and the response as bytes.
    request = _client(upstream).post(
        "/chat/completions",
        content=orjson.dumps(body),
        options={"timeout": http.patience(bool(body.get("stream")))},
        cast_to=httpx2.Response,
        stream=True,
    )
    return await http.body_of(upstream, request, openai.APIError)


async def list_models(upstream: Upstream) -> list[Listing]:
    path = "/models"
    if upstream.preset.id == "azure":
        # Its /models names all that could be deployed. Only this old version lists what has been.
        path = f"{upstream.base_url.removesuffix('/v1')}/deployments?api-version=2022-12-01"
    request = _client(upstream).get(
        path,
        options={"timeout": http.patience(True)},
        cast_to=httpx2.Response,
        stream=True,
    )
    page = await http.json_of(upstream, await http.body_of(upstream, request, openai.APIError))
    try:
        # Ollama's list is null while it is empty, and some servers send a bare array.
        return [_listing(upstream, item) for item in (page if isinstance(page, list) else page["data"] or ())]
    except (LookupError, TypeError, AttributeError):
        raise errors.Unintelligible(upstream) from None


def _listing(upstream: Upstream, item: Any) -> Listing:
    item = clean(item)
    capabilities = item.get("capabilities")
    calls_tools = not isinstance(capabilities, dict) or capabilities.get("function_calling", True)
    if (parameters := item.get("supported_parameters")) is not None:
        calls_tools = "tools" in parameters
    return Listing(
        name=item["id"].removeprefix("models/" if upstream.preset.id == "gemini" else ""),
        label=str(item.get("display_name") or item.get("name") or ""),
        calls_tools=bool(calls_tools),
        context_window=next(filter(None, (count(item.get(field)) for field in CONTEXT_FIELDS)), None),
    )
