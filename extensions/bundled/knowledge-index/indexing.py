"""Keeps a user's index in step with their documents, for as long as a token of theirs lasts."""

import asyncio
import fcntl
import os
import sqlite3
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from callback import Catalog, Failure, Missing, Server
from embedders import Embedder, Unavailable, embedder_for
from store import Store

if TYPE_CHECKING:
    from vectors import Matrix

BATCH = 32
# A document that a provider refuses holds up no other, but a provider that refuses all is soon left alone.
MOST_FAILURES = 3
IDLE_SECONDS = 600


class Library:
    """One user's index."""

    def __init__(self, user_id: str) -> None:
        self.store = Store(Path(os.environ["SWITCHBOARD_CACHE_DIR"]) / "users" / user_id)
        self.matrix: Matrix | None = None
        # Why the last attempt left work undone.
        self.problem: str | None = None
        self._server, self._server_until = Server("", ""), 0.0
        self._catalog = Catalog({}, {})
        self._settings: dict[str, Any] = {}
        self._worker: asyncio.Task[None] | None = None
        self._is_due = False
        self._forgetting: asyncio.TimerHandle | None = None

    @property
    def is_working(self) -> bool:
        return bool(self._worker and not self._worker.done())

    async def refresh(self, call: dict[str, Any], token_seconds: float) -> Catalog:
        """Remove what has been deleted, now, and start on what is new."""
        server = Server(call["server"], call["token"])
        catalog = await server.catalog()
        await asyncio.to_thread(self.store.create)
        await asyncio.to_thread(self.store.keep_only, catalog.documents)
        if (until := time.monotonic() + token_seconds) > self._server_until:
            self._server, self._server_until = server, until
        self._is_due |= not self.is_working or (catalog, call["settings"]) != (self._catalog, self._settings)
        self._catalog, self._settings = catalog, call["settings"]
        if not self.is_working:
            self._worker = asyncio.create_task(self._work(catalog))
        if self._forgetting:
            self._forgetting.cancel()
        self._forgetting = asyncio.get_running_loop().call_later(IDLE_SECONDS, setattr, self, "matrix", None)
        return catalog

    async def settle(self, patience: float) -> None:
        if self._worker:
            await asyncio.wait([self._worker], timeout=patience)

    async def _work(self, catalog: Catalog) -> None:
        try:
            async with _alone_in(self.store.path.parent):
                while self._is_due:
                    self._is_due = False
                    has_added = await self._add_texts(catalog)
                    await self._add_vectors()
                    if has_added or self._is_due:
                        # A document may have been deleted while it was being added.
                        catalog = await self._server.catalog()
                        await asyncio.to_thread(self.store.keep_only, catalog.documents)
            self.problem = None
        except (Failure, OSError, sqlite3.Error) as error:
            self.problem = str(error)

    async def _add_texts(self, catalog: Catalog) -> bool:
        known = await asyncio.to_thread(self.store.entries)
        new = [document for document in catalog.documents.values() if document.id not in known]
        for document in new:
            with suppress(Missing):
                await asyncio.to_thread(self.store.add, document, await self._server.text_of(document))
        return bool(new)

    async def _add_vectors(self) -> None:
        try:
            embedder = await embedder_for(self._settings, patience=0)
        except Unavailable as unavailable:
            if unavailable.state == "loading":
                await asyncio.sleep(0.5)
                self._is_due = True
            return
        await asyncio.to_thread(self.store.adopt, embedder.name)
        failures: list[Failure] = []
        # Short documents first, so that most are ready soon.
        entries = (await asyncio.to_thread(self.store.entries)).values()
        for entry in sorted(entries, key=lambda each: each.passages):
            if entry.embedded < entry.passages and len(failures) < MOST_FAILURES:
                try:
                    if not await self._embed(embedder, entry.number):
                        return
                except Failure as failure:
                    failures.append(failure)
        if failures:
            raise failures[0]

    async def _embed(self, embedder: Embedder, number: int) -> bool:
        """Return False to make way for new documents or settings."""
        from vectors import packed

        while batch := await asyncio.to_thread(self.store.unembedded, number, BATCH):
            vectors = await embedder.embed(self._server, [text for _, text in batch])
            fields = (embedder.name, batch[0][0], vectors.shape[1], packed(vectors))
            if not await asyncio.to_thread(self.store.add_vectors, *fields) or self._is_due:
                return False
        return True


@asynccontextmanager
async def _alone_in(folder: Path) -> AsyncIterator[None]:
    """Each server process has a sidecar, and two would pay for the same vectors."""
    with (folder / "lock").open("w") as lock:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            await asyncio.sleep(0.2)
        yield
