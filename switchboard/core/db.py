"""Runs database functions for the event loop, so that no stream holds a thread or a connection."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, ParamSpec, TypeVar

from django.db import InterfaceError, OperationalError, connection, transaction

P = ParamSpec("P")
T = TypeVar("T")

# SQLite takes one writer at a time and pays a disk flush per commit, so queued writes share a commit.
WRITERS, WRITES_PER_COMMIT = (1, 64) if connection.vendor == "sqlite" else (4, 1)


@dataclass(slots=True)
class _Write:
    run: Callable[[], Any]
    outcome: Future[Any]


_readers = ThreadPoolExecutor(4, "db-read")
_writers = ThreadPoolExecutor(WRITERS, "db-write")
_queued: SimpleQueue[_Write] = SimpleQueue()


def read(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    return asyncio.wrap_future(_readers.submit(_read, partial(function, *args, **kwargs)))


def write(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Queue a function to run in a transaction. The future resolves after the commit.

    The write happens even if nobody waits for it. The function may run again after a rollback,
    so any effect outside the database belongs in `transaction.on_commit`.
    """
    return asyncio.wrap_future(_queue(partial(function, *args, **kwargs)))


def write_and_wait(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """`write`, for a busy view. Writing from its own thread, it could poll SQLite's lock for a second.

    Never call it inside a transaction, which holds the lock that the write needs.
    """
    return _queue(partial(function, *args, **kwargs)).result()


def _queue(run: Callable[[], T]) -> Future[T]:
    job = _Write(run, Future())
    job.outcome.set_running_or_notify_cancel()
    _queued.put(job)
    _writers.submit(_commit_queued)
    return job.outcome


@contextmanager
def _reconnecting() -> Iterator[None]:
    try:
        yield
    except (InterfaceError, OperationalError):
        connection.close()
        raise


def _read(run: Callable[[], T]) -> T:
    with _reconnecting():
        return run()


def _commit_queued() -> None:
    jobs: list[_Write] = []
    with suppress(Empty):
        while len(jobs) < WRITES_PER_COMMIT:
            jobs.append(_queued.get_nowait())
    if jobs:
        _commit(jobs)


def _commit(jobs: list[_Write]) -> None:
    try:
        with _reconnecting(), transaction.atomic():
            results = [job.run() for job in jobs]
    except Exception as error:  # noqa: BLE001 (raised again in whoever waits)
        if len(jobs) == 1:
            jobs[0].outcome.set_exception(error)
            return
        # Savepoints would not do: foreign keys are checked only at the commit.
        for job in jobs:
            _commit([job])
    else:
        for job, result in zip(jobs, results, strict=True):
            job.outcome.set_result(result)
