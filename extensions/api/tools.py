"""A user's tools, from every tier, and the approvals that stand."""

from asgiref.sync import async_to_sync
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from extensions import registry
from switchboard.accounts.auth import user_of
from switchboard.core.errors import NotFound
from switchboard.core.rest import page_of
from tools import rules
from tools.models import Grant


class UsersTool(BaseModel):
    extension: str
    name: str
    description: str
    location: str
    asks: bool = Field(description="A call needs approval, unless one stands.")
    grant: int | None = Field(description='The id of the user\'s "always", if they have given one.')


class ToolPage(BaseModel):
    results: list[UsersTool]
    next_cursor: None


class Tools(APIView):
    @extend_schema(
        parameters=[OpenApiParameter("mode", description="ID/SURFACE, to list its tools too.")],
        responses=ToolPage,
    )
    def get(self, request: Request) -> Response:
        """The tools of your extensions. One in the browser can be called only while a tab is open."""
        user_id, current = user_of(request).pk, rules.read()
        server_side = async_to_sync(registry.server_side.get)(user_id)
        located = [(each, "browser") for each in registry.browser_declarations_for(user_id)]
        located += [(each.declaration, each.location) for each in server_side.tools]
        here = registry.extensions_of_mode(user_id, request.query_params.get("mode", ""))
        always = Grant.objects.filter(user=user_id, conversation_id=None)
        grants = {(grant.release, grant.tool): grant.pk for grant in always}
        tools = [
            UsersTool(
                extension=tool.extension,
                name=tool.name,
                description=tool.description,
                location=location,
                asks=current.asks(tool),
                grant=None if current.always_asks(tool) else grants.get((tool.release, tool.name)),
            ).model_dump()
            for tool, location in located
            if not current.forbids(tool)
            and not tool.is_internal
            and (not tool.is_for_mode or tool.extension in here)
        ]
        return Response(page_of(tools))


class ToolGrant(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Withdraw an "always", and any approval of that tool for single chats, so that it asks again."""
        grants = Grant.objects.filter(user=user_of(request))
        if not (grant := grants.filter(pk=id).first()):
            raise NotFound("approval")
        grants.filter(release=grant.release, tool=grant.tool).delete()
        return Response(status=204)


urlpatterns = [path("tools", Tools.as_view()), path("tool-grants/<int:id>", ToolGrant.as_view())]
