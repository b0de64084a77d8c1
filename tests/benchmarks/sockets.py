"""What idle sockets cost: python -m tests.benchmarks.sockets [--sockets 5000]"""

import argparse
import asyncio
import gc
import resource
import statistics
import time

import aiohttp
import psutil

from tests.benchmarks import products

TURNS = 300


async def turn_times(socket):
    """Milliseconds to the end of each of some short turns."""
    times = []
    for _ in range(TURNS):
        started = time.perf_counter()
        await socket.send_json(
            {"event": "chat.message.send", "data": {"content": "Hi", "model": "bench/text-1-0"}}
        )
        while (frame := await socket.receive_json())["event"] != "chat.message.received":
            assert frame["event"] != "error", frame
        assert frame["data"]["status"] == "complete", frame
        times.append((time.perf_counter() - started) * 1000)
        # Spread over several beats, and their housekeeping.
        await asyncio.sleep(0.02)
    return times


async def measure(server, tokens):
    process = psutil.Process(server.process.pid)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def connect(token):
            return await session.ws_connect(
                f"{server.url}/ws/events", headers={"Authorization": f"Bearer {token}"}
            )

        async def idle(socket):
            # A tab offers its tools, and answers pings.
            await socket.send_json({"event": "tool.offer", "data": {"tools": []}})
            async for _ in socket:
                pass

        async def report(label, meanwhile=None):
            cpu, started = sum(process.cpu_times()[:2]), time.monotonic()
            times, *_ = await asyncio.gather(turn_times(active), *filter(None, [meanwhile]))
            busy = (sum(process.cpu_times()[:2]) - cpu) / (time.monotonic() - started)
            memory = (
                sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 1e6
            )
            median, p99 = statistics.median(times), statistics.quantiles(times, n=100)[-1]
            print(f"| {label} | {memory:.0f} MB | {median:.1f} | {p99:.1f} | {max(times):.0f} | {busy:.0%} |")

        active = await connect(tokens[0])
        await turn_times(active)
        print("| | Memory | A turn, median ms | p99 | Worst | CPU |\n|---|---|---|---|---|---|")
        await report("No idle socket")
        idlers = [asyncio.create_task(idle(await connect(token))) for token in tokens[1:]]
        await asyncio.sleep(3)
        await report(f"{len(idlers):,} idle sockets")
        await report("The same, while an admin changes a setting", change(session, server, tokens[0]))
        assert not any(each.done() for each in idlers), "a socket was dropped"


async def change(session, server, token):
    await asyncio.sleep(1)
    headers = {"Authorization": f"Bearer {token}"}
    async with session.put(
        f"{server.url}/api/v1/admin/extensions/everyday", json={"is_enabled": False}, headers=headers
    ) as reply:
        assert reply.ok


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sockets", type=int, default=5000, help="each of a user of its own")
    count = parser.parse_args().sockets
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with products.upstream(), products.switchboard(users=1) as running:
        server = running.server
        tokens = server.run("create_token", "root", "--create-user", "--admin").stdout.split()
        tokens += server.run(
            "create_token", *(f"idle-{n}" for n in range(count)), "--create-user"
        ).stdout.split()
        # This process has as many sockets, and its own pauses would be counted as the server's.
        gc.disable()
        asyncio.run(measure(server, tokens))


if __name__ == "__main__":
    main()
