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
EVENT_PATTERN = r"(?:[\w-]+\.)*(?:[\w-]+|\*)"

# Each kind, what may follow its colon, and how to say so.
FORMS = {
    "events": (EVENT_PATTERN, "an event's name, which may end in .*"),
    "dom": ("|".join((*REGIONS, "frame")), f"one of {', '.join(REGIONS)} or frame"),
    "tools": (EXTENSION_ID, "the id of a dependency"),
    "storage": ("local|user", "local or user"),
    "chat": ("read|send|complete", "read, send or complete"),
    "api": (r"(?:GET|POST|PUT|PATCH|DELETE) /[\w./*{}-]*", "a method and a path, as in GET /api/v1/models"),
    "net": (r"[\w-]+", "the name of a connection"),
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


def reaches_outside(permissions: Iterable[str]) -> bool:
    """Whether a tool of this extension could carry data away or act on the world."""
    return any(permission.startswith(("net:", "api:", "page:")) for permission in permissions)
