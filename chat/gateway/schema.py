"""The gateway's entries in the OpenAPI schema. Its bodies are OpenAI's, and are not described again."""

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
        schema_entry(
            "POST",
            "/v1/chat/completions",
            tags=["gateway"],
            summary="Ask a model, as in OpenAI's Chat Completions",
            request=OpenApiTypes.OBJECT,
            examples=[OpenApiExample("Hello", HELLO, request_only=True)],
            responses={
                (200, "application/json"): OpenApiTypes.OBJECT,
                (200, "text/event-stream"): OpenApiTypes.STR,
            },
        ),
    ]
