"""Times the page in Chromium, beside Open WebUI's with --peer, and prints medians and ratios.

    python -m tests.benchmarks.page [--peer] [--runs 3] [SCENARIO ...]

A clock starts at the navigation, click or key, and stops after the frame that shows the result.
Bytes are those sent over HTTP until the page is quiet. `chunks` and `scroll` run for Switchboard alone.
"""

import argparse
import json
import shutil
import statistics
import sys
from collections import defaultdict
from contextlib import ExitStack, contextmanager

from playwright.sync_api import sync_playwright

from tests.benchmarks import page_sites, products
from tests.benchmarks.page_samples import LONG_ANSWERS, long_answer
from tests.support.model import Gate, ScriptedModel, says

PATIENCE_MS = 300_000
QUIET_MS = 1500
CLOCKS = """
window.frameShowing = (isShown) => new Promise((resolve) => {
  const look = () => isShown() ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
  requestAnimationFrame(look);
});
window.lastText = (selector) => [...document.querySelectorAll(selector)].at(-1)?.textContent ?? "";
for (const input of ["pointerdown", "keydown"]) {
  addEventListener(input, (event) => { window.actedAt = event.timeStamp; }, true);
}
window.longTasks = [];
new PerformanceObserver((list) => longTasks.push(...list.getEntries().map((task) => task.duration)))
  .observe({ type: "longtask" });
if (top === self) window.composerReady = frameShowing(() => document.querySelector(COMPOSER)?.offsetParent);
"""


class Visit:
    """One browser profile on one product."""

    def __init__(self, context, site):
        self.site, self.page, self._requests = site, context.new_page(), []
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(CLOCKS.replace("COMPOSER", json.dumps(site.composer)))
        context.on("requestfinished", lambda request: self._requests.append(request))
        self._devtools = context.new_cdp_session(self.page)

    def open(self, path="/"):
        self.page.goto(self.site.url + path, wait_until="commit")
        return self.page.evaluate("composerReady")

    def settle(self):
        """Wait until the page is quiet, and return the kilobytes since the last time."""
        seen = -1
        while seen != (seen := len(self._requests)):
            self.page.wait_for_timeout(QUIET_MS)
        sizes = [request.sizes() for request in self._requests if request.url.startswith("http")]
        self._requests.clear()
        return sum(max(0, each["responseBodySize"] + each["responseHeadersSize"]) for each in sizes) / 1000

    def time(self, act, words):
        """Milliseconds from the click or key until the last answer shows these words."""
        watch = """([answers, words]) => {
          window.shown = frameShowing(() => new RegExp(words).test(lastText(answers)));
        }"""
        self.page.evaluate(watch, [self.site.answers, words])
        act()
        return self.page.evaluate("shown.then((at) => at - actedAt)")

    def click_chat(self, length):
        link = self.page.locator(f'a[href$="/c/{self.site.chats[length]}"]').first
        return self.time(lambda: link.click(position={"x": 30, "y": 12}), f"End of {length}\\.")

    def send(self, words):
        self.page.locator(self.site.composer).fill("Go on")
        self.page.wait_for_timeout(300)
        return self.time(lambda: self.page.keyboard.press("Enter"), words)

    @contextmanager
    def main_thread(self, clock="timeTicks"):
        """Yields a dict that is then given the seconds that passed, and those spent in tasks."""

        def read():
            return {
                each["name"]: each["value"]
                for each in self._devtools.send("Performance.getMetrics")["metrics"]
            }

        self._devtools.send("Performance.enable", {"timeDomain": clock})
        before, spent = read(), {}
        yield spent
        spent.update({name: value - before[name] for name, value in read().items()})
        self._devtools.send("Performance.disable")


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


def chunks(visit):
    """The processor time for one chunk, near the start of an answer and 100,000 characters in."""
    model, count, size, places = ScriptedModel().start(), 40, 16, (4000, 100_000)
    name = f"scripted-{id(model)}"
    visit.site.server.run(
        "add_provider", name, "--kind", "openai", "--base-url", model.url, "--key-env", "KEY", KEY=model.key
    )
    for kind in LONG_ANSWERS:
        text, gates, steps, sent = long_answer(kind, places[-1] + count * size), [], [], 0
        for place in places:
            gates.append(Gate())
            # Slow enough for each to be drawn alone.
            pieces = [text[at : at + size] for at in range(place, place + count * size, size)]
            rush = [text[at : min(at + 1000, place)] for at in range(sent, place, 1000)]
            steps += [says(*rush, gap=0.03), gates[-1], says(*pieces, gap=0.1)]
            sent = place + count * size
        model.script([*steps, last := Gate()])
        visit.page.wait_for_timeout(QUIET_MS)
        visit.open(f"/?model={name}/scripted")
        visit.send(".")
        for place, gate in zip(places, gates, strict=True):
            visit.page.wait_for_timeout(QUIET_MS + place // 25)
            with visit.main_thread("threadTicks") as spent:
                gate.open()
                visit.page.wait_for_timeout(count * 100)
            yield (
                f"A chunk of one {kind} after {place:,} characters, ms",
                spent["TaskDuration"] * 1000 / count,
            )
        last.open()
    model.close()


def scroll(visit):
    visit.open(f"/c/{visit.site.chats[10_000]}")
    visit.settle()
    page_back = """async () => {
      const [box, first] = [document.querySelector(".transcript"), () => document.querySelector("article")];
      const before = first();
      box.scrollTop = 0;
      await frameShowing(() => first() !== before);
    }"""
    for stretch in range(1, 6):
        with visit.main_thread("threadTicks") as spent:
            for _ in range(10):
                visit.page.evaluate(page_back)
        if stretch in (2, 5):
            yield f"A page of 20 more, {stretch * 200:,} messages back, ms", spent["TaskDuration"] * 100


SCENARIOS = {"load": load, "open": open_chat, "first-token": first_token, "stream": stream}
OURS_ALONE = {"chunks": chunks, "scroll": scroll}


def collect(browser, sites, scenarios, runs):
    rows = defaultdict(lambda: defaultdict(list))
    for name in scenarios:
        for product in (["switchboard"] if name in OURS_ALONE else list(sites)) * runs:
            site = sites[product]
            window = {"width": 1280, "height": 800}
            with browser.new_context(viewport=window, storage_state=site.storage_state) as context:
                for row, figure in (SCENARIOS | OURS_ALONE)[name](Visit(context, site)):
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
    names = [*SCENARIOS, *OURS_ALONE]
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
        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser"),
            # Neither page may reach beyond this machine.
            args=["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        print_table(collect(browser, sites, options.scenarios or names, options.runs))


if __name__ == "__main__":
    main()
