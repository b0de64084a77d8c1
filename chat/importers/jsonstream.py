"""Takes the objects out of a JSON list, JSON Lines or a lone object, holding one at a time.

Each is found by its brackets and parsed alone, so one that is invalid or huge does not end the file.
"""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

import ijson
import orjson
from django.utils.translation import gettext as _
from ijson.common import JSONError, ObjectBuilder

from chat.importers.errors import Unreadable
from switchboard.core.jsonio import JsonObject

CHUNK_BYTES = 1 << 20
MAX_OBJECT_BYTES = 64 << 20
MAX_OBJECT_VALUES = 2_000_000
# LibreChat nests two levels for each message of a chat.
MAX_DEPTH = 100_000
ORJSON_MAX_DEPTH = 1024

_TO_NEXT_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"[^"\\]*+(?:\\.[^"\\]*+)*+")*+[\[\]{}]', re.DOTALL)
_BETWEEN_OBJECTS = re.compile(rb"[\s,]*+")
_TITLE = re.compile(rb'"(?:title|name)"\s*:\s*"((?:[^"\\]|\\.){0,1200})"')
_SUSPECT_ESCAPE = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])")
# What `jsonio.clean_text` would drop or replace, as JSON spells it, after what it would keep.
_ESCAPE = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|(\\u0000)|\\ud[89a-f]..", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Unparsed:
    title: str
    reason: str


class _Window:
    """The part of a file that has been read and not yet used, as UTF-8."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        opening = file.read(4)
        self._decoder = codecs.getincrementaldecoder(json.detect_encoding(opening))("surrogatepass")
        self.data = bytearray(self._recoded(opening))

    def grow(self, at_least: int = 0) -> bool:
        chunk = self._file.read(max(CHUNK_BYTES, at_least))
        self.data += self._recoded(chunk)
        return bool(chunk)

    def _recoded(self, chunk: bytes) -> bytes:
        try:
            return self._decoder.decode(chunk).encode(errors="replace")
        except UnicodeError:
            raise Unreadable(_("It is not JSON text in UTF-8 or UTF-16.")) from None

    def next_mark(self) -> bytes:
        """Move to what follows the last object. Empty at the end of the file."""
        while True:
            if gap := _BETWEEN_OBJECTS.match(self.data):
                del self.data[: gap.end()]
            if self.data or not self.grow():
                return bytes(self.data[:1])


def objects_in(file: IO[bytes]) -> Iterator[JsonObject | Unparsed]:
    window, is_in_list, has_begun = _Window(file), False, False
    while mark := window.next_mark():
        if mark == b"{":
            yield _take_object(window)
        elif mark == (b"]" if is_in_list else b"["):
            is_in_list = not is_in_list
            del window.data[:1]
        elif is_in_list:
            yield _take_other(window)
        else:
            raise Unreadable(
                _("It is not valid JSON: %(text)r is out of place.") % {"text": _next(window)}
                if has_begun
                else _("It is neither a ZIP nor valid JSON.")
            )
        has_begun = True
    if not has_begun:
        raise Unreadable(_("It is empty."))
    if is_in_list:
        raise _cut_off()


def _next(window: _Window) -> str:
    return window.data[:20].decode(errors="ignore")


def _cut_off() -> Unreadable:
    return Unreadable(_("It is not valid JSON: it ends too soon, so it was cut off or damaged."))


def _take_other(window: _Window) -> Unparsed:
    while len(window.data) < 4 and window.grow():
        pass
    if not window.data.startswith(b"null"):
        raise Unreadable(_("It is not a list of conversations: it holds %(text)r.") % {"text": _next(window)})
    del window.data[:4]
    return Unparsed("", _("It is empty."))


def _take_object(window: _Window) -> JsonObject | Unparsed:
    data, match = window.data, _TO_NEXT_BRACKET.match
    too_large = _("It is larger than %(size)d MiB.") % {"size": MAX_OBJECT_BYTES >> 20}
    end = depth = deepest = 0
    oversized: Unparsed | None = None
    while depth or not end:
        if found := match(data, end):
            end = found.end()
            depth += 1 if data[end - 1] in b"[{" else -1
            if depth > deepest and (deepest := depth) > MAX_DEPTH:
                raise Unreadable(_("It is nested more than %(depth)d levels deep.") % {"depth": MAX_DEPTH})
            continue
        if oversized or len(data) > MAX_OBJECT_BYTES:
            oversized = oversized or Unparsed(_title_in(data), too_large)
            del data[:end]
            end = 0
        if len(data) - end > MAX_OBJECT_BYTES:
            raise Unreadable(
                _("A text in it is larger than %(size)d MiB.") % {"size": MAX_OBJECT_BYTES >> 20}
            )
        # A long text is scanned again from its start, so take more of it each time.
        if not window.grow((len(data) - end) // 2):
            raise _cut_off()
    source = data[:end]
    del data[:end]
    return oversized or _parsed(source, deepest)


def _parsed(source: bytes | bytearray, depth: int) -> JsonObject | Unparsed:
    if len(source) > MAX_OBJECT_VALUES and sum(map(source.count, b",[{")) > MAX_OBJECT_VALUES:
        reason = _("It holds more than %(count)d values.") % {"count": MAX_OBJECT_VALUES}
        return Unparsed(_title_in(source), reason)
    if _SUSPECT_ESCAPE.search(source):
        source = _ESCAPE.sub(lambda found: found[1] or (b"" if found[2] else b"\\ufffd"), source)
    try:
        value: JsonObject = (
            orjson.loads(source)
            if depth < ORJSON_MAX_DEPTH
            else _built(ijson.basic_parse(bytes(source), use_float=True))
        )
    except (ValueError, JSONError) as error:
        cause = str(error).partition("\n")[0]
        return Unparsed(_title_in(source), _("It is not valid JSON: %(cause)s.") % {"cause": cause})
    return value


def _built(events: Iterator[tuple[str, object]]) -> JsonObject:
    # Not `ijson.items`, which keeps the whole path of each level, and so takes quadratic memory.
    builder: Any = ObjectBuilder()
    for event, value in events:
        builder.event(event, value)
    built: JsonObject = builder.value
    return built


def _title_in(source: bytes | bytearray) -> str:
    with suppress(ValueError):
        if found := _TITLE.search(source, 0, 4096):
            return str(orjson.loads(b'"%s"' % found[1])).replace("\0", "")
    return ""
