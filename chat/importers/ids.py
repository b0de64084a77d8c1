"""Gives imported things ids that are the user's alone, and the same ones each time."""

import hashlib
from collections.abc import Iterable
from uuid import UUID

PREFIX_BYTES = 6


class Ids:
    """A thing is known by the end of its id, which it keeps from user to user and server to server."""

    def __init__(self, user_id: UUID, stored: Iterable[UUID]) -> None:
        self._prefix = hashlib.sha256(user_id.bytes).digest()[:PREFIX_BYTES]
        self._stored = {each.bytes[PREFIX_BYTES:]: each for each in stored}

    def stored(self, origin: UUID | None) -> UUID | None:
        return self._stored.get(origin.bytes[PREFIX_BYTES:]) if origin else None

    def of(self, origin: UUID) -> UUID:
        return self.stored(origin) or UUID(bytes=self._prefix + origin.bytes[PREFIX_BYTES:])

    def add(self, own: UUID) -> None:
        self._stored[own.bytes[PREFIX_BYTES:]] = own


class InnerIds:
    """The ids within a conversation change as its own did, so none changes where that did not."""

    def __init__(self, origin: UUID, own: UUID) -> None:
        self._change = origin.int ^ own.int

    def of(self, origin: UUID) -> UUID:
        return UUID(int=origin.int ^ self._change)

    def of_any(self, origin: UUID | None) -> UUID | None:
        return origin and self.of(origin)
