"""Turns a response's bytes, cut anywhere, into the JSON documents that it carries."""

import codecs
import json
from collections.abc import Iterator
from typing import Any

import orjson

DONE = b"[DONE]"


class Splitter:
    """Splits server-sent events on bytes: as text, lines would also break at U+2028 inside a string.

    A body that turns out to be plain JSON, as from a server that ignores `stream`, is one payload.
    """

    def __init__(self) -> None:
        self._held: list[bytes] = []
        self._data: list[bytes] = []
        self._is_stream: bool | None = None
        self._is_error = False
        self._after_cr = False

    def feed(self, chunk: bytes) -> list[bytes]:
        if self._is_stream is None:
            chunk = self._sniff(chunk)
        if self._after_cr and chunk:
            self._after_cr = False
            chunk = chunk.removeprefix(b"\n")
        if not self._is_stream or not (end := max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1):
            self._held.append(chunk)
            return []
        self._after_cr = chunk.endswith(b"\r")
        lines = b"".join([*self._held, chunk[:end]]).splitlines()
        self._held = [chunk[end:]]
        return self._payloads(lines)

    def close(self) -> list[bytes]:
        rest = b"".join(self._held)
        if self._is_stream:
            return self._payloads([rest, b""])
        return [rest] if self._is_stream is False else []

    def _sniff(self, chunk: bytes) -> bytes:
        start = b"".join([*self._held, chunk])
        self._held = []
        if codecs.BOM_UTF8.startswith(start):
            return start
        if start := start.removeprefix(codecs.BOM_UTF8).lstrip():
            self._is_stream = start[:1] not in b"{[<"
        return start

    def _payloads(self, lines: list[bytes]) -> list[bytes]:
        payloads = []
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:].strip())
            elif not line:
                if payload := b"\n".join(self._data):
                    payloads.append(b'{"error":%b}' % payload if self._is_error else payload)
                self._data, self._is_error = [], False
            elif line.startswith(b"event:"):
                self._is_error = line[6:].strip() == b"error"
            elif line.startswith(b"error:"):
                self._data.append(line[6:])
                self._is_error = True
            elif line.startswith(b"{"):
                # An error that a server writes into its stream as it would into a plain body.
                self._data.append(line)
        return payloads


def documents(payload: bytes) -> Iterator[Any]:
    """Parse a payload that orjson may refuse. `DONE` is passed on as it is."""
    try:
        yield DONE if payload == DONE else loads(payload)
    except ValueError:
        if b"\n" not in payload:
            raise
        # Events that were sent with no blank line between them.
        for line in payload.splitlines():
            yield from documents(line)


def loads(source: bytes) -> Any:
    try:
        return orjson.loads(source)
    except orjson.JSONDecodeError:
        # Half a surrogate pair, a broken character or NaN.
        return json.loads(source.decode(errors="replace"), strict=False)
