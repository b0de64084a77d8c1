"""Times the page in Chromium, beside Open WebUI's with --peer, and prints medians and ratios.

    python -m tests.benchmarks.page [--peer] [--runs 3] [SCENARIO ...]

A clock starts at the navigation, click or key, and stops after the frame that shows the result.
Bytes are those sent over HTTP until the page is quiet.
"""

import argparse
import statistics
import sys
from collections import defaultdict
from contextlib import ExitStack

from tests.benchmarks import page_sites, products
from tests.benchmarks.visit import chromium, visiting


def load(visit):
    yield "Cold load, ms", visit.open()
    yield "Cold load, kB", visit.settle()
    yield "Warm load, ms", visit.open()
    yield "Warm load, kB", visit.settle()


def open_chat(visit):
    """Another chat is opened first, so that neither length pays for the libraries of code and maths."""
    visit.open(f"/c/{visit.site.chats[1000]}")
    visit.settle()
    for length in (100, 10_000):
        yield f"Open {length:,} messages, ms", visit.click_chat(length)
        yield f"Open {length:,} messages, kB", visit.settle()


def first_token(visit):
    visit.open(f"/c/{visit.site.chats[1000]}")
    visit.settle()
    # Each chunk begins with its index and a clock, and the answer before has an earlier clock.
    before = visit.page.evaluate(
        "(answers) => lastText(answers).match(/\\b0:(\\d+)/)?.[1]", visit.site.answers
    )
    yield "Enter to first token, 1,000 messages, ms", visit.send(f"\\b0:(?!{before})\\d")
    visit.settle()


def stream(visit):
    visit.open(f"/?model={visit.site.model_prefix}markdown-4000-5")
    visit.settle()
    visit.send("Step")
    visit.page.evaluate("longTasks.length = 0")
    with visit.main_thread() as spent:
        ended = "(answers) => lastText(answers).includes('The end')"
        visit.page.wait_for_function(ended, arg=visit.site.answers, polling=500)
        visit.page.wait_for_timeout(500)
    yield "Streaming: main thread busy, %", 100 * spent["TaskDuration"] / spent["Timestamp"]
    yield "Streaming: longest task over 50 ms, ms", visit.page.evaluate("Math.max(0, ...longTasks)")


SCENARIOS = {"load": load, "open": open_chat, "first-token": first_token, "stream": stream}


def collect(browser, sites, scenarios, runs):
    rows = defaultdict(lambda: defaultdict(list))
    for name in scenarios:
        for product in list(sites) * runs:
            with visiting(browser, sites[product]) as visit:
                for row, figure in SCENARIOS[name](visit):
                    print(f"{product}: {row}: {figure:.1f}", file=sys.stderr)
                    rows[row][product].append(figure)
    return rows


def print_table(rows):
    print("| | Switchboard | Open WebUI | Ratio |\n|---|---|---|---|")
    for row, runs in rows.items():
        ours, theirs = (statistics.median(runs[name] or [0]) for name in ("switchboard", "open-webui"))
        beside = f"{theirs:,.1f} | {ours / theirs:.3f}" if theirs else " | "
        print(f"| {row} | {ours:,.1f} | {beside} |")


def main():
    names = list(SCENARIOS)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peer", action="store_true")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=", ".join(names))
    options = parser.parse_args()
    with ExitStack() as stack:
        stack.enter_context(products.upstream())
        sites = {"switchboard": stack.enter_context(page_sites.switchboard())}
        if options.peer:
            sites["open-webui"] = stack.enter_context(page_sites.peer())
        browser = stack.enter_context(chromium())
        print_table(collect(browser, sites, options.scenarios or names, options.runs))


if __name__ == "__main__":
    main()
