"""Whether drawing costs more far into an answer, or far back in a chat, in the main thread's processor time.

python -m tests.benchmarks.drawing [--runs 1] [KIND ...]
"""

import argparse
import statistics
import sys

from tests.benchmarks import page_sites, products
from tests.benchmarks.page_samples import LONG_ANSWERS, long_answer
from tests.benchmarks.visit import QUIET_MS, chromium, visiting
from tests.support.model import Gate, Says, ScriptedModel

PLACES = (4000, 100_000)
CHUNKS, CHUNK_LENGTH = 40, 16
PAGE_BACK = """async () => {
  const [box, first] = [document.querySelector(".transcript"), () => document.querySelector("article")];
  const before = first();
  box.scrollTop = 0;
  await frameShowing(() => first() !== before);
}"""


def chunks(visit, model, kind):
    """Milliseconds for one chunk, near the start of an answer and 100,000 characters in."""
    text, gates, steps, sent = long_answer(kind, PLACES[-1] + CHUNKS * CHUNK_LENGTH), [], [], 0
    is_reasoning = kind == "reasoning"
    for place in PLACES:
        gates.append(Gate())
        rush = [text[at : min(at + 1000, place)] for at in range(sent, place, 1000)]
        sent = place + CHUNKS * CHUNK_LENGTH
        # Slow enough for each to be drawn alone.
        pieces = [text[at : at + CHUNK_LENGTH] for at in range(place, sent, CHUNK_LENGTH)]
        steps += [Says(rush, 0.03, is_reasoning), gates[-1], Says(pieces, 0.1, is_reasoning)]
    model.script([*steps, last := Gate()])
    visit.open("/?model=scripted/scripted")
    if is_reasoning:
        visit.page.locator(visit.site.composer).fill("Think")
        visit.page.keyboard.press("Enter")
        visit.page.get_by_text("Thinking…").click()
        visit.page.get_by_label("Jump to the end").click()
    else:
        visit.send(".")
    for place, gate in zip(PLACES, gates, strict=True):
        visit.page.wait_for_timeout(QUIET_MS + place // 25)
        with visit.main_thread("threadTicks") as spent:
            gate.open()
            visit.page.wait_for_timeout(CHUNKS * 100)
        yield spent["TaskDuration"] * 1000 / CHUNKS
    last.open()


def scroll(visit):
    """Milliseconds for a page of 20 more messages, 400 and 1,000 messages back."""
    visit.open(f"/c/{visit.site.chats[10_000]}")
    visit.settle()
    for stretch in range(1, 6):
        with visit.main_thread("threadTicks") as spent:
            for _ in range(10):
                visit.page.evaluate(PAGE_BACK)
        if stretch in (2, 5):
            yield spent["TaskDuration"] * 100


def measure(browser, site, model, kind):
    with visiting(browser, site) as visit:
        near, far = scroll(visit) if kind == "scroll" else chunks(visit, model, kind)
    print(f"{kind}: {near:.1f}, {far:.1f}", file=sys.stderr)
    return near, far


def main():
    kinds = [*LONG_ANSWERS, "scroll"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(kinds))
    options = parser.parse_args()
    model = ScriptedModel().start()
    with products.upstream(), page_sites.switchboard() as site, chromium() as browser:
        provider = ("scripted", "--kind", "openai", "--base-url", model.url, "--key-env", "KEY")
        site.server.run("add_provider", *provider, KEY=model.key)
        print("| | Near, ms | Far, ms | Ratio |\n|---|---|---|---|")
        for kind in options.kinds or kinds:
            runs = [measure(browser, site, model, kind) for _ in range(options.runs)]
            near, far = map(statistics.median, zip(*runs, strict=True))
            print(f"| {kind} | {near:.1f} | {far:.1f} | {far / near:.2f} |")
    model.close()


if __name__ == "__main__":
    main()
