"""The cap on pages and REST requests that are being worked on."""

import asyncio

import pytest

from switchboard.core.crowds import Turnstile
from tests.support.loop import run
from tests.support.server import PATIENCE


async def entries_around(outcome, seconds=None):
    """Of four requests at two places, who is in at first, and who once the first has met its outcome."""
    entered, told = [], asyncio.Event()

    async def view(number, receive, send):
        entered.append(number)
        if number == 0:
            await told.wait()
            if outcome == "fails":
                raise ValueError
            await send("the head of a long download")
        await asyncio.Future()

    turnstile = Turnstile(view, 2, seconds)
    requests = [asyncio.create_task(turnstile(number, None, asyncio.Queue().put)) for number in range(4)]
    await asyncio.sleep(0)
    at_first = list(entered)
    if outcome == "is left":
        requests[0].cancel()
    elif outcome != "goes on":
        told.set()
    async with asyncio.timeout(PATIENCE):
        while len(entered) < (4 if seconds else 3):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    for request in requests:
        request.cancel()
    await asyncio.gather(*requests, return_exceptions=True)
    return at_first, entered


@pytest.mark.parametrize("outcome", ["responds", "fails", "is left"])
def test_the_next_request_waits_for_a_place(outcome):
    assert run(entries_around(outcome)) == ([0, 1], [0, 1, 2])


def test_a_slow_request_stops_counting():
    assert run(entries_around("goes on", seconds=0.01)) == ([0, 1], [0, 1, 2, 3])
