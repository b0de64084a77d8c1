"""The gateway's entries in the OpenAPI schema. Its bodies are the vendors', and are not described again."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiExample

from switchboard.core.openapi import schema_entry

HELLO = {"model": "loopback/echo", "messages": [{"role": "user", "content": "Hello"}]}


def entries() -> list[Any]:
    return [
        schema_entry(
            "GET",
            "/v1/models",
            tags=["gateway"],
            summary="List the models, as OpenAI's API does",
            responses=OpenApiTypes.OBJECT,
        ),
        _post("/v1/chat/completions", "Ask a model, as in OpenAI's Chat Completions", HELLO, streams=True),
        _post(
            "/v1/messages",
            "Ask a model, as in Anthropic's Messages",
            {**HELLO, "max_tokens": 1024},
            streams=True,
        ),
        _post("/v1/messages/count_tokens", "Estimate the size of a Messages request", HELLO),
        _post(
            "/v1/embeddings", "Embed texts, as in OpenAI's API", {"model": "NAME/MODEL", "input": ["Hello"]}
        ),
    ]


def _post(path: str, summary: str, example: dict[str, Any], *, streams: bool = False) -> Any:
    responses = {(200, "application/json"): OpenApiTypes.OBJECT}
    if streams:
        responses[200, "text/event-stream"] = OpenApiTypes.STR
    return schema_entry(
        "POST",
        path,
        tags=["gateway"],
        summary=summary,
        request=OpenApiTypes.OBJECT,
        examples=[OpenApiExample("Hello", example, request_only=True)],
        responses=responses,
    )
