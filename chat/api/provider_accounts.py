"""A provider's accounts: signing in to one, their usage, and web search through them."""

import asyncio
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.db import connection
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiResponse, extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat import pipeline
from chat.providers import accounts, actions, kinds, pool
from chat.providers.presets import PRESETS
from chat.providers.sizes import Size
from chat.providers.traits import AccountUsage, Hit
from chat.providers.types import Usage
from chat.providers.upstream import Model
from switchboard.accounts.auth import ACTING_FOR, Caller, require_admin, user_of
from switchboard.accounts.endpoint import ApiEndpoint
from switchboard.core import db, jsonio
from switchboard.core.errors import Forbidden, Invalid, NotFound
from switchboard.core.rest import page_of


class ReportingProvider(BaseModel):
    id: UUID
    name: str
    kind: str


class ReportingProviders(BaseModel):
    results: list[ReportingProvider]


class KeyUsage(BaseModel):
    key_id: int
    label: str
    usage: AccountUsage | None
    error: dict[str, str] | None


class KeyUsages(BaseModel):
    results: list[KeyUsage]


class Reporting(APIView):
    @extend_schema(summary="List the providers whose account usage you may see", responses=ReportingProviders)
    def get(self, request: Request) -> Response:
        return Response(
            page_of(list(accounts.reporting_to(user_of(request).pk).values("id", "name", "kind")))
        )


class Report(APIView):
    @extend_schema(
        summary="Ask a provider for the usage of each account",
        operation_id="provider_accounts_usage",
        responses=KeyUsages,
    )
    def get(self, request: Request, id: UUID) -> Response:
        if not (provider := accounts.reporting_to(user_of(request).pk).filter(pk=id).first()):
            raise NotFound("provider")
        return Response(page_of(accounts.usage_of(provider)))


class SignInRequest(BaseModel):
    provider_id: UUID | None = Field(None, description="It gets the key. Without it, a provider is added.")
    name: str = ""
    preset: str = ""
    base_url: str = Field("", max_length=2000)
    allowed_models: str = Field("", max_length=10_000)
    options: dict[str, bool | str] = {}


class SignIn(ApiEndpoint[SignInRequest]):
    """Get a key by signing in at the vendor, in a browser on the server's machine. For admins."""

    route = "admin/provider-sign-ins"
    request_shape = SignInRequest
    responses = {
        200: OpenApiResponse(
            description="Server-sent events: `{url}` to open, then `{provider_id}`. Leaving cancels it."
        )
    }

    async def respond(self, caller: Caller, request: SignInRequest) -> None:
        traits = kinds.traits_of(await db.read(_kind_for, caller, request))
        if not traits.signs_in:
            raise Invalid(_("This kind of provider has no sign-in. Paste a key."))
        key = await traits.sign_in(lambda url: self._tell({"url": url}))
        await self._tell({"provider_id": await asyncio.to_thread(_store, request, key)})

    async def _tell(self, news: jsonio.JsonObject) -> None:
        await self.stream(f"data: {jsonio.dumps(news)}\n\n".encode())


def _kind_for(caller: Caller, request: SignInRequest) -> str:
    require_admin(caller)
    if request.provider_id:
        return actions.provider_with(request.provider_id).kind
    actions.check_name(request.name)
    return PRESETS[request.preset].kind if request.preset in PRESETS else ""


def _store(request: SignInRequest, key: str) -> str:
    """In a thread of its own, since the provider is asked first."""
    try:
        if request.provider_id:
            return str(pool.add_key(actions.provider_with(request.provider_id), key).provider_id)
        return str(actions.add_provider(keys=[key], **request.model_dump(exclude={"provider_id"})).pk)
    finally:
        connection.close()


class SearchRequest(BaseModel):
    query: str = Field(min_length=1, max_length=400)
    count: int = Field(5, ge=1, le=20)


class Hits(BaseModel):
    results: list[Hit]


class WebSearch(ApiEndpoint[SearchRequest]):
    """Search the web through a provider's key pool. For sidecars, which an admin has chosen to run."""

    route = "web-searches"
    request_shape = SearchRequest
    responses = {200: Hits}

    async def respond(self, caller: Caller, request: SearchRequest) -> Any:
        if ACTING_FOR not in self.scope:
            raise Forbidden(_("This route is only for sidecars."))

        async def ask(model: Model, usage: Usage) -> list[Hit]:
            usage.input_tokens = usage.output_tokens = 0
            return await kinds.traits_of(model.upstream.kind).search(
                model.upstream, request.query, request.count
            )

        hits = await pipeline.call(caller, await db.read(accounts.searcher_for, caller.user_id), Size(), ask)
        return {"results": [asdict(hit) for hit in hits]}


ENDPOINTS: list[type[ApiEndpoint[Any]]] = [SignIn, WebSearch]
urlpatterns = [
    path("provider-accounts", Reporting.as_view()),
    path("provider-accounts/<uuid:id>", Report.as_view()),
]
