"""Runs database functions for the event loop, so that no stream holds a thread or a connection."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, cast

from django.core.exceptions import ObjectDoesNotExist
from django.db import InterfaceError, OperationalError, connection
from django.utils.translation import gettext_noop

from switchboard.core import language, races
from switchboard.core.errors import Gone, Unavailable

logger = logging.getLogger(__name__)


# SQLite takes one writer at a time and pays a disk flush per commit, so queued writes share a commit.
WRITERS, WRITES_PER_COMMIT = (1, 64) if connection.vendor == "sqlite" else (4, 1)


@dataclass(slots=True)
class _Write:
    run: Callable[[], Any]
    outcome: Future[Any]


_readers = ThreadPoolExecutor(4, "db-read")
_writers = ThreadPoolExecutor(WRITERS, "db-write")
_queued: SimpleQueue[_Write] = SimpleQueue()


def read[**P, T](function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    return asyncio.wrap_future(_readers.submit(_read, language.carried(partial(function, *args, **kwargs))))


def write[**P, T](function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Queue a function to run in a transaction. The future resolves after the commit.

    The write happens even if nobody waits for it. The function may run again after a rollback,
    so any effect outside the database belongs in `transaction.on_commit`.
    """
    return asyncio.wrap_future(_queue(partial(function, *args, **kwargs)))


async def write_surely[**P, T](function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """`write`, outlasting an outage. It must be harmless to commit twice, if a receipt is lost."""
    while True:
        with suppress(DatabaseDown):
            return await write(function, *args, **kwargs)
        await asyncio.sleep(1)


def write_and_wait[**P, T](function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """`write`, for a busy view. Writing from its own thread, it could poll SQLite's lock for a second.

    Never call it inside a transaction, which holds the lock that the write needs.
    """
    return _queue(partial(function, *args, **kwargs)).result()


def _queue[T](run: Callable[[], T]) -> Future[T]:
    job = _Write(language.carried(run), Future())
    job.outcome.set_running_or_notify_cancel()
    _queued.put(job)
    _writers.submit(_commit_queued)
    return job.outcome


class DatabaseDown(Unavailable, OperationalError):
    message = gettext_noop("The database is out of reach. Try again in a moment.")


def has_lost_connection(error: Exception) -> bool:
    """If so, this thread is left ready to make a new one."""
    if not isinstance(error, InterfaceError | OperationalError) or connection.vendor == "sqlite":
        return False
    # PostgreSQL gives a code for whatever it refuses. These say that it is going, or has not yet come.
    if not (races.sqlstate_of(error) or "08").startswith(("08", "57P")):
        return False
    connection.close()
    # The pool would find its other connections dead one by one, with a longer pause after each.
    cast(Any, connection).pool.drain()
    return True


def _reconnecting[T](run: Callable[[], T], is_safe_to_repeat: Callable[[], bool]) -> T:
    """A thread keeps its connection, and finds that the database has restarted only by using it."""
    was_connected = bool(connection.connection)
    try:
        return run()
    except (InterfaceError, OperationalError) as error:
        if not has_lost_connection(error):
            raise
        if was_connected and is_safe_to_repeat():
            return _reconnecting(run, lambda: False)
        logger.warning("The database is out of reach: %s", str(error).partition("\n")[0])
        raise DatabaseDown from None


def _read[T](run: Callable[[], T]) -> T:
    # Its queries share no snapshot, so one can miss a row that an earlier one found.
    for _ in range(races.TRIES):
        with suppress(ObjectDoesNotExist):
            return _reconnecting(run, lambda: True)
    raise Gone


def _commit_queued() -> None:
    jobs: list[_Write] = []
    with suppress(Empty):
        while len(jobs) < WRITES_PER_COMMIT:
            jobs.append(_queued.get_nowait())
    if jobs:
        _commit(jobs)


def _commit(jobs: list[_Write]) -> None:
    results: list[Any] = []

    def run_all() -> None:
        results[:] = [job.run() for job in jobs]

    try:
        # With its results in, the commit has been sent, and may have been made.
        _reconnecting(lambda: races.atomically(run_all), lambda: not results)
    except Exception as error:  # noqa: BLE001 (raised again in whoever waits)
        if len(jobs) == 1:
            jobs[0].outcome.set_exception(Gone() if races.has_met_deleted_row(error) else error)
            return
        # Savepoints would not do: foreign keys are checked only at the commit.
        for job in jobs:
            _commit([job])
    else:
        for job, result in zip(jobs, results, strict=True):
            job.outcome.set_result(result)
