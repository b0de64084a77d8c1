"""The side-by-side figures of the page, in Chromium. Bytes are those sent over HTTP until it is quiet."""

from contextlib import ExitStack

from tests.benchmarks import page_sites, products
from tests.benchmarks.visit import chromium, visiting

SITES = {products.OURS: page_sites.switchboard, products.OPEN_WEBUI: page_sites.peer}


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


def figures(names, runs):
    with ExitStack() as stack:
        sites = {name: stack.enter_context(site()) for name, site in SITES.items() if name in names}
        browser = stack.enter_context(chromium())
        for scenario in (load, open_chat, first_token, stream):
            for name in list(sites) * runs:
                with visiting(browser, sites[name]) as visit:
                    yield from ((row, name, figure) for row, figure in scenario(visit))
