"""The side-by-side figures of the servers: turns through each door, memory, first start and install."""

import asyncio
import inspect

import aiohttp

from tests.benchmarks import installs
from tests.benchmarks.load import SCENARIOS, measure
from tests.benchmarks.products import PRODUCTS, load_on_core_1

DOORS = {"web": "Saved chat", "rest": "REST", "v1": "`/v1`"}
ROWS = {
    "{}: short turns a second": ("short-turns", "turns_per_s"),
    "{}: first token, ms": ("first-token", "first_ms_p50"),
    "{}, 200 streams: CPU a chunk, µs": ("streams-200", "cpu_us_per_chunk"),
    "{}, 200 streams: first token, ms": ("streams-200", "first_ms_p50"),
    "{}, 200 streams: a chunk's delay (p99), ms": ("streams-200", "delay_ms_p99"),
}


async def run_door(running, door):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=2)) as http:
        ask = running.doors[door](http)
        ask = await ask if inspect.isawaitable(ask) else ask
        return {name: await measure(name, running.pid, ask) for name in SCENARIOS}


def one_run(running):
    for door in running.doors:
        results = asyncio.run(run_door(running, door))
        for row, (scenario, figure) in ROWS.items():
            if results[scenario][figure] is not None:
                yield row.format(DOORS[door]), results[scenario][figure]
        yield f"{DOORS[door]}: turns that failed", sum(result["failed"] for result in results.values())
    yield "Memory after 200 streams, MB", results["streams-200"]["rss_mb"]
    yield "First start, until healthy, s", running.first_start_s
    yield "Default install, MB", installs.megabytes(running.install)


def figures(names, runs):
    """Products take turns, to share the noise."""
    for name in names * runs:
        with load_on_core_1(), PRODUCTS[name](SCENARIOS["streams-200"].users) as running:
            for row, figure in one_run(running):
                yield row, name, figure
