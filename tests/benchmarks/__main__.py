"""Runs the scenarios through each interface, beside the peers, and prints medians and ratios.

    python -m tests.benchmarks [--peers open-webui litellm] [--doors web rest v1] [--runs 3] [SCENARIO ...]

Needs Linux and two cores: servers get core 0, and the model and the load get core 1.
"""

import argparse
import asyncio
import inspect
import json
import os
import statistics
import sys
from collections import defaultdict

import aiohttp

from tests.benchmarks.load import SCENARIOS, measure
from tests.benchmarks.products import PRODUCTS, upstream

FIGURES = [
    ("short-turns", "turns_per_s"),
    ("first-token", "first_ms_p50"),
    ("long-answer", "cpu_us_per_chunk"),
    ("streams-50", "delay_ms_p99"),
    ("streams-200", "cpu_us_per_chunk"),
    ("streams-200", "first_ms_p50"),
    ("streams-200", "delay_ms_p99"),
    ("streams-200", "rss_mb"),
]


async def run_door(running, door, scenarios):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=2)) as http:
        ask = running.doors[door](http)
        ask = await ask if inspect.isawaitable(ask) else ask
        return [await measure(name, running.pid, ask) for name in scenarios]


def collect(products, doors, scenarios, runs):
    """Every figure of every run, by row and then by product. Products take turns, to share the noise."""
    rows = defaultdict(lambda: defaultdict(list))
    for product in products * runs:
        with PRODUCTS[product](max(SCENARIOS[name].users for name in scenarios)) as running:
            rows["", "start", "seconds"][product].append(round(running.first_start_s, 1))
            for door in (door for door in doors if door in running.doors):
                results = asyncio.run(run_door(running, door, scenarios))
                for result in results:
                    print(json.dumps({"product": product, "door": door, **result}), file=sys.stderr)
                    for scenario, figure in FIGURES:
                        if scenario == result["scenario"] and result[figure] is not None:
                            rows[door, scenario, figure][product].append(result[figure])
                rows[door, "all", "failed"][product].append(sum(result["failed"] for result in results))
    return rows


def print_table(rows, products):
    print(f"| Door | Scenario | Figure | {' | '.join(products)} | Ours / better peer |")
    print("|---" * (len(products) + 4) + "|")
    for row, runs in rows.items():
        summary = max if row[2] == "failed" else statistics.median
        figures = {product: round(summary(values), 1) for product, values in runs.items()}
        peers = [figure for product, figure in figures.items() if product != "switchboard"]
        better = (max if row[2] == "turns_per_s" else min)(peers, default=0)
        ratio = f"{figures['switchboard'] / better:.3g}" if better and "switchboard" in figures else ""
        print(f"| {' | '.join([*row, *(str(figures.get(product, '')) for product in products), ratio])} |")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peers", nargs="*", default=[], choices=["open-webui", "litellm"])
    parser.add_argument("--doors", nargs="+", default=["web", "rest", "v1"], choices=["web", "rest", "v1"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=", ".join(SCENARIOS))
    options = parser.parse_args()
    os.sched_setaffinity(0, {1})
    products = ["switchboard", *options.peers]
    with upstream():
        print_table(
            collect(products, options.doors, options.scenarios or list(SCENARIOS), options.runs), products
        )


main()
