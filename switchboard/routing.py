"""The routes that Channels consumers serve. Django's are in urls.py."""

from typing import Any

from django.urls import path

from chat.api import completions, provider_accounts, revisions, turns
from chat.gateway import routing as gateway
from chat.gateway import schema as gateway_schema
from extensions.api import connections
from extensions.runtimes.mcp.api import AddMcpServers
from switchboard import mcp_server
from switchboard.accounts.endpoint import ApiEndpoint
from switchboard.sockets import sidecars, streams
from switchboard.sockets.consumer import EventsConsumer

ENDPOINTS: list[type[ApiEndpoint[Any]]] = [
    turns.Send,
    turns.Retry,
    turns.Stop,
    turns.Decide,
    *revisions.ENDPOINTS,
    *provider_accounts.ENDPOINTS,
    completions.Complete,
    sidecars.Publish,
    streams.PostFrame,
    connections.CallConnection,
    AddMcpServers,
]

sockets = [path("ws/events", EventsConsumer.as_asgi())]
sidecar_socket = sidecars.SidecarSocket.as_asgi()
any_method = [
    *gateway.urlpatterns,
    path("api/v1/stream", streams.EventStream.as_asgi()),
    path("mcp", mcp_server.application),  # type: ignore[arg-type]
]
posts = [endpoint.as_route() for endpoint in ENDPOINTS]


def add_to_schema(endpoints: list[Any]) -> list[Any]:
    return [
        *endpoints,
        *(endpoint.as_schema_entry() for endpoint in ENDPOINTS),
        streams.EventStream.as_schema_entry(),
        *gateway_schema.entries(),
    ]
