"""The scenarios, and how one is measured through whichever interface `ask` drives.

CPU and memory cover the server's whole process tree. An answer counts only if every chunk
arrived once and in order.
"""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import psutil


@dataclass(frozen=True)
class Scenario:
    model: str
    users: int
    turns_each: int
    ramp_s: float = 0

    @property
    def chunks(self) -> int:
        return int(self.model.split("-")[1])


SCENARIOS = {
    "first-token": Scenario("text-1-0", users=1, turns_each=60),
    "short-turns": Scenario("text-20-0", users=16, turns_each=12),
    "streams-200": Scenario("text-200-20", users=200, turns_each=1, ramp_s=2),
}


@dataclass
class Answer:
    """One streamed answer, timed against the stamps that upstream.py put in it."""

    asked_at: float = field(default_factory=time.monotonic)
    first_s: float | None = None
    indexes: list[int] = field(default_factory=list)
    delays_s: list[float] = field(default_factory=list)
    _unread: str = ""

    def receive(self, text: str) -> None:
        now = time.monotonic()
        if text and self.first_s is None:
            self.first_s = now - self.asked_at
        whole, _, self._unread = (self._unread + text).rpartition(" ")
        for index, sent_us in re.findall(r"(\d+):(\d+)", whole):
            self.indexes.append(int(index))
            self.delays_s.append(now - int(sent_us) / 1e6)


def tree(pid: int) -> list[psutil.Process]:
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]


def cpu_s(pid: int) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in tree(pid))


def percentile_ms(values: list[float], share: float) -> float | None:
    return round(sorted(values)[int(share * (len(values) - 1))] * 1000, 1) if values else None


async def measure(name: str, pid: int, ask: Callable[[int, str], Awaitable[Answer]]) -> dict[str, Any]:
    """Run a scenario through `ask(user_number, model)`, whatever interface that drives."""
    scenario = SCENARIOS[name]
    good: list[Answer] = []

    async def user(number: int) -> None:
        await asyncio.sleep(scenario.ramp_s * number / scenario.users)
        for _ in range(scenario.turns_each):
            try:
                answer = await asyncio.wait_for(ask(number, scenario.model), 120)
            except aiohttp.ClientError, TimeoutError:
                continue
            if answer.indexes == list(range(scenario.chunks)):
                good.append(answer)

    await ask(0, "text-20-0")
    cpu_before, start = cpu_s(pid), time.monotonic()
    await asyncio.gather(*map(user, range(scenario.users)))
    wall = time.monotonic() - start
    await asyncio.sleep(0.5)  # work put off until after the answer counts too
    cpu = cpu_s(pid) - cpu_before
    turns = scenario.users * scenario.turns_each
    firsts = [answer.first_s for answer in good if answer.first_s is not None]
    delays = [delay for answer in good for delay in answer.delays_s]
    return {
        "scenario": name,
        "failed": turns - len(good),
        "turns_per_s": round(len(good) / wall, 1),
        "cpu_ms_per_turn": round(cpu * 1000 / turns, 1),
        "cpu_us_per_chunk": round(cpu * 1e6 / turns / scenario.chunks, 1),
        "first_ms_p50": percentile_ms(firsts, 0.5),
        "first_ms_p99": percentile_ms(firsts, 0.99),
        "delay_ms_p50": percentile_ms(delays, 0.5),
        "delay_ms_p99": percentile_ms(delays, 0.99),
        "rss_mb": sum(process.memory_info().rss for process in tree(pid)) >> 20,
    }
