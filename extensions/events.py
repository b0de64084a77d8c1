"""Events that an extension publishes from the server's side, to one user's sockets."""

import re
from typing import Any

from django.utils.translation import gettext as _

from extensions import permissions
from extensions.errors import MissingPermission
from extensions.manifest import Manifest
from switchboard.core import routes
from switchboard.core.errors import Forbidden, Invalid

MAX_NAME_LENGTH = 200
# The server's and the page's own statements, which others rely on.
RESERVED_EVENTS = ("chat.", "tool.", "user.", "extension.", "surface.", "model.")


def check_publishable(manifest: Manifest, name: str, data: Any) -> None:
    if len(name) > MAX_NAME_LENGTH or not re.fullmatch(routes.EVENT_NAME, name):
        raise Invalid(_("An event's name is letters, digits, _ and -, in parts joined by dots."))
    if name.startswith(RESERVED_EVENTS) or routes.direction_of(name) not in ("both", "local"):
        raise Forbidden(_("An extension cannot publish {name}.").format(name=name))
    if not permissions.allows_event(manifest.permissions, name):
        raise MissingPermission(manifest.id, f"events:{name}")
    if not isinstance(data, dict):
        raise Invalid(_("An event's data must be an object."))
