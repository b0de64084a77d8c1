"""The `openai` kind: OpenAI, and any server that speaks Chat Completions."""

from collections.abc import AsyncGenerator
from functools import lru_cache
from typing import Any

import httpx2
import openai
import orjson

from chat.providers import errors, history, http, reader
from chat.providers.decoding import count
from chat.providers.openai.request import addressed, encode
from chat.providers.openai.response import CompletionDecoder, RelayDecoder
from chat.providers.parameters import EFFORTS
from chat.providers.types import Batch, Prompt, Usage
from chat.providers.upstream import Listing, Model, Upstream
from switchboard.core.jsonio import JsonObject, clean

CONTEXT_FIELDS = ("context_length", "context_window", "max_context_length", "max_model_len")


@lru_cache(256)
def _client(upstream: Upstream) -> openai.AsyncOpenAI:
    return openai.AsyncOpenAI(**http.sdk_options(upstream))


def ask(model: Model, prompt: Prompt, usage: Usage) -> AsyncGenerator[Batch]:
    return reader.read(lambda: history.send(model, prompt, encode, post), CompletionDecoder(model, usage))


def relay(model: Model, body: JsonObject, usage: Usage) -> AsyncGenerator[Batch]:
    return reader.read(lambda: post(model.upstream, addressed(model, body)), RelayDecoder(model, usage))


async def embed(model: Model, body: JsonObject) -> http.Body:
    return await post_to("/embeddings", model.upstream, {**body, "model": model.name})


async def post(upstream: Upstream, body: JsonObject) -> http.Body:
    return await post_to("/chat/completions", upstream, body)


async def post_to(path: str, upstream: Upstream, body: JsonObject) -> http.Body:
    # The SDK's plain `post` leaves both the request and the response as bytes.
    request = _client(upstream).post(
        path,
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
    except LookupError, TypeError, AttributeError:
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
        sees_images=_sees_images(item),
        efforts=_efforts(item),
        is_embedding=_is_embedding(item),
    )


def _sees_images(item: JsonObject) -> bool | None:
    match item:
        case {"architecture": {"input_modalities": list(kinds)}} | {"input_modalities": list(kinds)}:
            return "image" in kinds
        case {"capabilities": {"vision": bool(sees)}} | {"supports_image_input": bool(sees)}:
            return sees
    return None


def _efforts(item: JsonObject) -> tuple[str, ...] | None:
    match item:
        case {"reasoning": {"supported_efforts": list(named)}}:
            return tuple(effort for effort in EFFORTS if effort in named)
        case {"supported_parameters": list(named)} if (
            "reasoning" not in named and "reasoning_effort" not in named
        ):
            return ()
    return None


def _is_embedding(item: JsonObject) -> bool:
    match item:
        case {"architecture": {"output_modalities": list(kinds)}}:
            return "embeddings" in kinds
        case {"type": "embedding" | "embeddings"} | {"capabilities": {"embeddings": True}}:
            return True
    return False
