"""Tasks that outlive the request that started them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import copy_context
from typing import Any

from django.utils import translation

from switchboard.core import language
from switchboard.core.errors import Gone, SwitchboardError, Unavailable

Duty = Callable[[], Awaitable[None]]

logger = logging.getLogger(__name__)

BEAT_SECONDS = 1

# The event loop keeps only weak references to tasks.
_tasks: set[asyncio.Task[Any]] = set()


def spawn[T](work: Coroutine[Any, Any, T], *, keeps_language: bool = False) -> asyncio.Task[T]:
    """A task speaks English unless it is told otherwise, since it may go on to serve other users."""
    context = copy_context()
    if not keeps_language:
        context.run(translation.activate, language.ENGLISH)
    task = asyncio.create_task(work, context=context)
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)
    return task


def log_if_unexpected(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """For what nobody awaited. An outage is logged where it is met, and what is gone needs no write."""
    # A shielded task's refusal was meant for a caller, who has left.
    expected = SwitchboardError if context["message"].endswith("shielded future") else Unavailable | Gone
    if not isinstance(context.get("exception"), expected):
        loop.default_exception_handler(context)


async def keep_beating(*duties: Duty) -> None:
    """Do each duty once a second, for as long as the process lives."""
    while True:
        pause = spawn(asyncio.sleep(BEAT_SECONDS))
        for duty in duties:
            try:
                await duty()
            except Unavailable:
                # The other duties would only wait for the database in turn.
                break
            except Exception:
                logger.exception("%s.%s failed, and will be tried again", duty.__module__, duty.__name__)
        await pause
