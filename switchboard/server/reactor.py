"""Twisted on asyncio, with a cheaper way to write."""

from typing import Any

from twisted.internet.asyncioreactor import AsyncioSelectorReactor


class Reactor(AsyncioSelectorReactor):
    """Twisted asks the kernel whether a socket has room before every write, and it nearly always has.

    This one writes when the event loop next turns, and asks only if something is left over.
    """

    def __init__(self, *args: Any) -> None:
        self._due: set[Any] = set()
        super().__init__(*args)

    def addWriter(self, writer: Any) -> None:
        if writer not in self._due and writer not in self._writers:
            self._due.add(writer)
            self._asyncioEventloop.call_soon(self._write, writer)

    def removeWriter(self, writer: Any) -> None:
        self._due.discard(writer)
        super().removeWriter(writer)

    def _write(self, writer: Any) -> None:
        if writer in self._due:
            self._readOrWrite(writer, False)
        if writer in self._due:
            self._due.remove(writer)
            super().addWriter(writer)
