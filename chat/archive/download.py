"""Streams an archive from the process that writes it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from uuid import UUID
from weakref import WeakValueDictionary

from switchboard.accounts.models import User
from switchboard.core import children

PIECE_BYTES = 1 << 20
AT_ONCE_PER_USER = 2

_turns = WeakValueDictionary[UUID, asyncio.Semaphore]()


async def pieces(user: User) -> AsyncIterator[bytes]:
    """If the writer fails, this raises and the connection is cut, so no browser calls the download done."""
    async with _turns.setdefault(user.pk, asyncio.Semaphore(AT_ONCE_PER_USER)):
        writer = await asyncio.create_subprocess_exec(
            *children.command_line("export_data", "--", user.username, "-"),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            limit=PIECE_BYTES,
        )
        assert writer.stdout
        try:
            while True:
                yield await writer.stdout.readexactly(PIECE_BYTES)
        except asyncio.IncompleteReadError as end:
            if await writer.wait():
                raise RuntimeError("The archive could not be written.") from None
            yield end.partial
        finally:
            with suppress(ProcessLookupError):
                writer.kill()
