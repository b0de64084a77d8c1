"""A provider's embeddings. They can be millions of numbers, so they are parsed one vector at a time."""

import base64
import re
import struct
from typing import Any

import orjson

from chat.providers import sse

VECTOR = re.compile(rb'"embedding"\s*:\s*(\[[^\]]*+\]?|"[^"]*+"?)')


def outline_of(pieces: list[bytes]) -> tuple[Any, list[bytes]]:
    """The reply without its vectors, and their JSON. In place of each, `vector_number` says which it was."""
    vectors: list[bytes] = []

    def set_aside(found: re.Match[bytes]) -> bytes:
        vectors.append(found[1])
        return b'"vector_number":%d' % (len(vectors) - 1)

    return sse.loads(VECTOR.sub(set_aside, b"".join(pieces))), vectors


def in_order(data: list[Any], vectors: list[bytes], *, as_base64: bool) -> list[bytes]:
    """In the inputs' order and the encoding that was asked for, which some servers ignore."""
    # Gemini leaves out an index of zero.
    items = sorted(data, key=lambda item: item.get("index") or 0)
    return [orjson.dumps(_encoded(sse.loads(vectors[item["vector_number"]]), as_base64)) for item in items]


def _encoded(vector: str | list[float], as_base64: bool) -> object:
    if not vector:
        raise ValueError("An empty vector")
    if as_base64 and isinstance(vector, list):
        return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
    if not as_base64 and isinstance(vector, str):
        packed = base64.b64decode(vector)
        return struct.unpack(f"<{len(packed) // 4}f", packed)
    return vector
