"""A POST under /api/v1 that may wait long. It is a consumer, so that waiting holds no thread."""

import re
from typing import Any, ClassVar
from uuid import UUID

from django.urls import URLPattern, path
from drf_spectacular.utils import OpenApiParameter
from pydantic import BaseModel

from switchboard.accounts.auth import Caller, authenticate
from switchboard.core import jsonio
from switchboard.core.endpoint import Endpoint
from switchboard.core.openapi import schema_entry
from switchboard.core.shapes import validated

CAPTURE = re.compile(r"<(\w+):(\w+)>")


class ApiEndpoint[Body: BaseModel](Endpoint):
    route: ClassVar[str]
    request_shape: type[Body]
    # As drf-spectacular takes them.
    responses: ClassVar[dict[Any, Any]]

    async def respond(self, caller: Caller, request: Body) -> Any:
        raise NotImplementedError

    @property
    def captured(self) -> dict[str, Any]:
        return dict(self.scope["url_route"]["kwargs"])

    async def handle(self, body: bytes) -> Any:
        caller = await authenticate(self.scope)
        fields = await jsonio.read_object(body or b"{}")
        return await self.respond(caller, validated(self.request_shape, fields))

    @classmethod
    def as_route(cls) -> URLPattern:
        route: URLPattern = path(f"api/v1/{cls.route}", cls.as_asgi())
        return route

    @classmethod
    def as_schema_entry(cls) -> tuple[str, str, str, Any]:
        return schema_entry(
            "POST",
            CAPTURE.sub(r"{\2}", f"/api/v1/{cls.route}"),
            description=cls.__doc__,
            parameters=[
                OpenApiParameter(name, UUID if kind == "uuid" else str, OpenApiParameter.PATH)
                for kind, name in CAPTURE.findall(cls.route)
            ],
            request=cls.request_shape,
            responses=cls.responses,
        )
