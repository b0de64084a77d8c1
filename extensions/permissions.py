"""The closed list of things that an extension may ask for."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

SURFACE_REGIONS = (
    "sidebar-top",
    "sidebar-nav",
    "sidebar-content",
    "sidebar-bottom",
    "surface-header",
    "surface-main",
    "surface-footer",
)
REGIONS = (*SURFACE_REGIONS, "input-area", "sidebar", "message")

EXTENSION_ID = r"[a-z0-9]+(?:[._-][a-z0-9]+)*"
EVENT_PATTERN = r"(?:[A-Za-z0-9_-]+\.)*(?:[A-Za-z0-9_-]+|\*)"
ROUTE_PATTERN = r"(?:GET|HEAD|POST|PUT|PATCH|DELETE) /[A-Za-z0-9_./*{}:@~-]*"

# Each kind, what may follow its colon, and how to say so.
FORMS = {
    "events": (EVENT_PATTERN, "an event's name, which may end in .*"),
    "dom": ("|".join((*REGIONS, "frame")), f"one of {', '.join(REGIONS)} or frame"),
    "tools": (EXTENSION_ID, "the id of a dependency"),
    "storage": ("local|user", "local or user"),
    "chat": ("read|send|complete", "read, send or complete"),
    "api": (ROUTE_PATTERN, "a method and a path, as in GET /api/v1/models"),
    "net": (r"[\w.-]+", "the name of a connection"),
    "page": ("full", "full"),
}


def check_permission(permission: str) -> str:
    kind, _, subject = permission.partition(":")
    if kind not in FORMS:
        raise ValueError(f"{permission!r} is not a permission; they start with {':, '.join(FORMS)}:")
    pattern, expected = FORMS[kind]
    if not re.fullmatch(pattern, subject, re.ASCII):
        raise ValueError(f"{permission!r} is not a permission; after {kind}: comes {expected}")
    return permission


def allows_event(permissions: Iterable[str], event: str) -> bool:
    return any(fnmatchcase(f"events:{event}", permission) for permission in permissions)


def route_matches(pattern: str, method: str, path: str) -> bool:
    """A name in braces or a `*` stands for one segment, and a last `*` for all the rest."""
    allowed_method, _, template = pattern.partition(" ")
    wanted, segments = re.sub(r"\{\w*\}", "*", template).split("/"), path.split("/")
    if template.endswith("*"):
        segments = segments[: len(wanted)]
    return (
        method == allowed_method
        and len(segments) == len(wanted)
        and all(map(fnmatchcase, segments, wanted, strict=True))
    )


def allows_route(permissions: Iterable[str], method: str, path: str) -> bool:
    return any(route_matches(each[4:], method, path) for each in permissions if each.startswith("api:"))
