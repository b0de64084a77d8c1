"""The routes that Channels consumers serve. Django's are in urls.py."""

from typing import Any

from django.urls import path

from chat.api import completions, turns
from chat.gateway import routing as gateway
from chat.gateway import schema as gateway_schema
from extensions.api import connections
from switchboard.accounts.endpoint import ApiEndpoint
from switchboard.consumers import EventsConsumer

ENDPOINTS: list[type[ApiEndpoint[Any]]] = [
    turns.Send,
    turns.Retry,
    turns.Stop,
    turns.Decide,
    completions.Complete,
    connections.CallConnection,
]

sockets = [path("ws/events", EventsConsumer.as_asgi())]
any_method = gateway.urlpatterns
posts = [endpoint.as_route() for endpoint in ENDPOINTS]


def add_to_schema(endpoints: list[Any]) -> list[Any]:
    return [*endpoints, *(endpoint.as_schema_entry() for endpoint in ENDPOINTS), *gateway_schema.entries()]
