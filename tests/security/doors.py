"""Reads doors.txt, and finds the doors that the server really has."""

import json
import re
import runpy
from dataclasses import dataclass
from pathlib import Path

from django.test import override_settings
from django.urls import get_resolver
from django.urls.resolvers import RoutePattern

from switchboard import routing
from switchboard.accounts import urls as accounts_urls

TABLE = Path(__file__).with_name("doors.txt")
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
NAME, FIXED = re.compile(r"\{(\w+)\}"), re.compile(r"(?<=/)\w+=([^/?]+)")
CAPTURE = re.compile(r"<[^>]+>")
# These only say that there is no such route, or list an app's pages in the admin.
CATCH_ALLS = ("/^api/", "/^v1(/|$)", "/admin/(?P<url>.*)$", "/admin/^(?P<app_label>")


def filled(text, ids):
    return NAME.sub(lambda match: str(ids[match[1]]), text)


@dataclass(frozen=True)
class Door:
    who: str
    method: str
    path: str
    status: str = ""
    body: str = "{}"

    def __str__(self):
        return f"{self.method} {self.path} {self.body}".removesuffix(" {}")

    @property
    def shape(self):
        """With a star for each part that varies."""
        return FIXED.sub("*", NAME.sub("*", self.path.partition("?")[0]))

    def address(self, ids):
        return filled(FIXED.sub(r"\1", self.path), ids)

    def data(self, ids):
        return json.loads(filled(self.body, ids))


def _read():
    lines = [line for line in TABLE.read_text().splitlines() if line and not line.startswith("#")]
    rows = [line.split(maxsplit=4) for line in lines]
    return [
        Door(who, each, *rest)
        for who, method, *rest in rows
        for each in (METHODS if method == "ANY" else [method])
    ]


DOORS = _read()
REQUESTS = [door for door in DOORS if door.method in METHODS]
EVENTS = [door for door in DOORS if door.method == "EVENT"]


def routes():
    """Each as Django or Channels has it, such as /api/v1/files/<uuid:id>."""
    patterns = [*get_resolver().url_patterns, *routing.any_method, *routing.posts, *routing.sockets]
    with override_settings(OIDC_ISSUER="https://identity.test"):
        patterns += runpy.run_path(accounts_urls.__file__)["urlpatterns"]
    return sorted({route for route in _flattened(patterns, "/") if not route.startswith(CATCH_ALLS)})


def _flattened(patterns, prefix):
    for each in patterns:
        route = prefix + str(each.pattern)
        if not (isinstance(each.pattern, RoutePattern) or route.startswith(CATCH_ALLS)):
            route = prefix + re.sub(r"\(\?P(<\w+>)[^)]*\)", r"\1", str(each.pattern)).strip("^$")
        yield from _flattened(each.url_patterns, route) if hasattr(each, "url_patterns") else [route]


def shape_of(route):
    return CAPTURE.sub("*", route)


def example_of(route):
    """An address that the route matches."""
    nobodys = "00000000-0000-4000-8000-000000000000"
    return CAPTURE.sub(lambda match: nobodys if match[0].startswith("<uuid:") else "999999", route)


def admin_pages():
    folders = tuple(door.path for door in DOORS if door.method == "PAGES")
    return [route for route in routes() if route.startswith(folders)]
