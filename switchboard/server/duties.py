"""What a serving process does besides answering requests."""

import asyncio
import threading
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from chat import retention, temporary, trash
from chat.importers import supervisor as imports
from chat.providers import accounts, catalog, keys
from chat.search import indexer
from chat.turn import answers, live
from chat.usage import meter
from extensions.runtimes import base as runtimes
from switchboard.core import config, rates
from switchboard.core.background import Duty, keep_beating, spawn
from switchboard.operations import monitoring
from switchboard.sockets import consumer
from tools import offers

SHUTDOWN_SECONDS = 5


@transaction.atomic
def clear_up_after_last_process() -> None:
    """Without Redis there is only one process, so no lease or offer needs to be waited out."""
    answers.interrupt_lapsed(timezone.now() + answers.LEASE)
    offers.withdraw_all()


async def wind_down() -> None:
    await live.interrupt_all(SHUTDOWN_SECONDS)
    await asyncio.gather(runtimes.stop(), monitoring.leave())


def start(others: Sequence[Duty]) -> None:
    spawn(
        keep_beating(
            live.beat,
            temporary.beat,
            trash.beat,
            imports.beat,
            config.beat,
            keys.beat,
            accounts.beat,
            meter.beat,
            offers.beat,
            runtimes.beat,
            retention.beat,
            monitoring.beat,
            *others,
        )
    )
    # By itself, so that it waits for no database, and nothing waits for Redis.
    spawn(keep_beating(rates.beat))
    spawn(live.listen_for_stops())
    spawn(consumer.watch_over_all())
    spawn(indexer.keep_indexing())
    threading.Thread(target=catalog.warm_up, name="warm-up", daemon=True).start()
