"""Two other users of the server being timed. It is a process of its own, so that the load cannot delay it.

One reads an endless answer, and the other asks for a short one five times a second. Each line on standard
input is answered with the worst milliseconds since the last: a chunk's delay, and the wait for a first token.
"""

import asyncio
import sys

import aiohttp

from tests.benchmarks import doors

ENDLESS, SHORT = "text-20000-10", "text-1-0"


async def main(url, *tokens):
    delays, waits, asking = [], [], asyncio.Lock()

    async def read(ask):
        while True:
            await ask(0, ENDLESS, delays)

    async def interject(ask):
        while True:
            async with asking:
                waits.append((await ask(1, SHORT)).first_s)
            await asyncio.sleep(0.2)

    async with aiohttp.ClientSession() as http, asyncio.TaskGroup() as tasks:
        ask = await doors.socket(http, url, tokens, "bench/")
        users = [tasks.create_task(read(ask)), tasks.create_task(interject(ask))]
        while await asyncio.to_thread(sys.stdin.readline):
            # What has been held up counts once it arrives.
            seen = len(delays)
            async with asking:
                while len(delays) == seen:  # noqa: ASYNC110
                    await asyncio.sleep(0.002)
            print(max(delays) * 1000, max(waits, default=0) * 1000, flush=True)
            delays.clear()
            waits.clear()
        for user in users:
            user.cancel()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
