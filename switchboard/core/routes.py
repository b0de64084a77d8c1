"""Which way each event may travel. The browser reads the same table."""

import json
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

Direction = Literal["to_server", "to_client", "both", "local"]

ROUTES: dict[str, Direction] = json.loads(Path(__file__).with_name("routes.json").read_bytes())
EVENT_NAME = r"^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$"


def direction_of(event: str) -> Direction:
    """The first pattern that matches decides."""
    return next((way for pattern, way in ROUTES.items() if fnmatchcase(event, pattern)), "local")
