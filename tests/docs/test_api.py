import re
from fnmatch import fnmatchcase

from drf_spectacular.generators import EndpointEnumerator

from chat.api import shapes
from chat.api.conversations import ConversationSerializer
from switchboard.core.routes import ROUTES, direction_of
from tests.docs.pages import code_in, entries, rows, sections
from tests.security import doors
from tests.support.server import ROOT

REST, EVENTS = sections("reference/rest"), sections("reference/events")
OUTSIDE_THE_SCHEMA = {"GET /v1/models/*", "POST /mcp", "GET /healthz", "GET /readyz", "GET /metrics"}


def shape(path):
    return re.sub(r"\{\w+\}", "*", path.partition("?")[0])


def documented_routes():
    """In a cell, methods without a path take the next one."""
    for heading, text in REST.items():
        prefix = "" if heading.startswith("Outside") else "/api/v1"
        for cell, _ in rows(text, "Route"):
            for methods, path in re.findall(r"((?:`[A-Z]+`, )*`[A-Z]+) (/[^`]*)`", cell):
                yield from (f"{method} {prefix}{shape(path)}" for method in re.findall(r"\w+", methods))


def test_each_route_is_listed_once():
    served = {f"{method} {shape(path)}" for path, _, method, _ in EndpointEnumerator().get_api_endpoints()}
    served |= OUTSIDE_THE_SCHEMA
    paths, routed = {route.split()[1] for route in served}, set(map(doors.shape_of, doors.routes()))

    assert sorted(documented_routes()) == sorted(served)
    assert {path for path in routed if path.startswith(("/api/", "/v1/"))} <= paths <= routed


def test_the_fields_of_a_conversation_and_a_message():
    def fields_under(heading):
        return set(re.search(r"^`\{(.+)\}`$", REST[heading], re.M)[1].split(", "))

    assert fields_under("Conversations") == set(ConversationSerializer.Meta.fields)
    assert fields_under("Messages") == set(shapes.Message.model_fields)


def source(suffixes, *folders):
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in suffixes)
    return "\n".join(path.read_text() for path in paths if "bundled" not in path.relative_to(ROOT).parts)


def test_the_sockets_events_and_their_directions():
    documented = {
        shape(event): way.replace(" ", "_") for event, way in entries(EVENTS["The socket"], "Event").items()
    }
    server = source({".py"}, "chat", "extensions", "switchboard", "tools")
    named = set(re.findall(r'"(chat\.(?:message|conversation|folder)\.\w+)"', server))
    # Only chat.* is routed by family. Any other event is a line of the table, but for its last part.
    tabled = {pattern for pattern in ROUTES if not fnmatchcase(pattern, "chat.*.[*]")}

    assert documented == {e: direction_of(e) for e in named | tabled if direction_of(e) != "local"}


def test_the_pages_own_events():
    page = source({".ts", ".tsx"}, "static/src")
    emitted = re.findall(r'(?:emit\(|announce\(|OWN_EVENT = )"(\w+\.[\w.]+)"', page)

    documented = {event for row in rows(EVENTS["The page"], "Event") for event in code_in(row[0])}

    assert documented == {event for event in emitted if direction_of(event) == "local"}
