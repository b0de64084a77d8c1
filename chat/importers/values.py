"""Reads the fields of formats that have no schema, in which any field may be missing or null."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from switchboard.core import jsonio
from switchboard.core.jsonio import JsonObject

# As seconds this is the year 5138, and as milliseconds 1973.
LATEST_SECONDS = 1e11


def text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def key(value: Any) -> str:
    return str(value) if isinstance(value, str | int) else ""


def fields(value: Any) -> JsonObject:
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def objects(value: Any) -> list[JsonObject]:
    return [item for item in items(value) if isinstance(item, dict)]


def count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**63 else None


def moment(value: Any) -> datetime | None:
    """From ISO 8601, or from seconds or a finer unit since 1970."""
    with suppress(ValueError, OverflowError):
        if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
            parsed = datetime.fromisoformat(value)
            return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
        if isinstance(value, str | int | float) and 0 < (seconds := float(value)) < 1e20:
            while seconds >= LATEST_SECONDS:
                seconds /= 1000
            return datetime.fromtimestamp(seconds, UTC)
    return None


def as_text(value: Any) -> str:
    """A tool's arguments or result: text, a list of blocks of text, or any other JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    blocks = objects(value)
    if blocks and all(isinstance(block.get("text"), str) for block in blocks):
        return "\n\n".join(block["text"] for block in blocks)
    return jsonio.dumps(jsonio.clean(value))
