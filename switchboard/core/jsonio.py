"""JSON from users, models and tools, made fit for both databases on its way in."""

import json
import math
from typing import Any

import orjson
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from switchboard.core import bulk
from switchboard.core.errors import InvalidJson

JsonObject = dict[str, Any]

MAX_DEPTH = 100
MAX_VALUES = 250_000
TOO_DEEP = gettext_noop("The JSON is nested more than {limit} levels deep.")
NO_MARKS = bytes(set(range(256)) - set(b",[{"))


def clean_text(text: str) -> str:
    """Drop NUL and replace lone surrogates, which PostgreSQL and UTF-8 cannot hold."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "")


def clean(value: Any, depth: int = 0) -> Any:
    """Clean every string and key, and null the numbers that JSON cannot spell."""
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, (dict, list)) and depth >= MAX_DEPTH:
        raise InvalidJson(_(TOO_DEEP).format(limit=MAX_DEPTH))
    if isinstance(value, dict):
        return {clean_text(key): clean(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [clean(item, depth + 1) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        # Past what orjson writes. Keeping the digits as text loses none of them.
        return str(value)
    return value


def _refuse_if_too_many_values(source: bytes | str) -> None:
    """Parsing holds the interpreter, and takes seconds for millions of values however short they are."""
    if len(source) < MAX_VALUES:
        return
    raw = source.encode(errors="replace") if isinstance(source, str) else source
    if _marks_in(raw) <= MAX_VALUES:
        return
    pieces = raw.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"', 4 * MAX_VALUES)
    if len(pieces) > 4 * MAX_VALUES or _marks_in(b"".join(pieces[::2])) > MAX_VALUES:
        raise InvalidJson(_("The JSON holds more than {limit:,} values.").format(limit=MAX_VALUES))


def _marks_in(raw: bytes) -> int:
    return sum(len(piece.translate(None, NO_MARKS)) for piece in bulk.pieces(raw))


def parse(source: bytes | str) -> Any:
    _refuse_if_too_many_values(source)
    try:
        # Not orjson: it refuses lone surrogates, which JavaScript clients really send.
        # The hook is where a long parse gives way to other threads.
        return clean(json.loads(source, object_hook=lambda each: each))
    except RecursionError:
        raise InvalidJson(_(TOO_DEEP).format(limit=MAX_DEPTH)) from None
    except ValueError as error:
        raise InvalidJson(_("This is not valid JSON: {error}.").format(error=error)) from None


def parse_object(source: bytes | str) -> JsonObject:
    value = parse(source)
    if not isinstance(value, dict):
        raise InvalidJson(_("The JSON must be an object."))
    return value


async def read_object(source: bytes | str) -> JsonObject:
    """`parse_object`, for the event loop."""
    return await bulk.run(len(source) > bulk.MANY_BYTES, parse_object, source)


def dumps(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_UTC_Z).decode()
