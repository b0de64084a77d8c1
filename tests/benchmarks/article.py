"""Times the Article mode: `.venv/bin/pytest -s tests/benchmarks/article.py`."""

import random
import statistics
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.article.conftest import writer  # noqa: F401
from tests.browser.conftest import browser, new_tab, tab  # noqa: F401

TIME_KEYS = """() => {
    window.keyTimes = [];
    addEventListener("keydown", ({ timeStamp }) =>
        requestAnimationFrame(() => setTimeout(() => keyTimes.push(performance.now() - timeStamp))), true);
}"""


def article_of(words):
    """A heading and a citation for every 500 words."""
    seeded = random.Random(1)
    vocabulary = ["".join(seeded.choices("abcdefghijklmnop", k=seeded.randint(2, 9))) for _ in range(3000)]
    blocks = []
    for part in range(words // 500):
        texts = [" ".join(seeded.choices(vocabulary, k=99)) + f" **p{part}x{n}**." for n in range(5)]
        blocks += [
            f"## Part {part}",
            *texts[:4],
            f"{texts[4]}[^{part}]",
            f"[^{part}]: https://example.org/{part}",
        ]
    return "\n\n".join(blocks)


@contextmanager
def timed(label):
    started = time.monotonic()
    yield
    print(f"\n{label:24}{time.monotonic() - started:6.2f} s", end="")


@pytest.mark.parametrize("words", [5000, 50_000])
def test_time(writer, words):  # noqa: F811
    markdown, page = article_of(words), writer.open().page
    text = page.locator(".ar-text")
    expect(writer.tab.button("Start writing")).to_be_visible()
    with timed(f"Import {words:,} words"):
        writer.bring(markdown)
    with timed("Reload"):
        page.reload()
        expect(text).to_be_visible()
    writer.type_after("p5x2", "!")
    page.evaluate(TIME_KEYS)
    page.keyboard.type(" and so the tide comes in again" * 2, delay=80)
    times = page.evaluate("keyTimes")
    print(f"\nKey to frame            {statistics.median(times):6.0f} ms, at worst {max(times):.0f}", end="")
    with timed("Save"):
        page.keyboard.press("Control+s")
        expect(writer.status).to_have_text("Saved")
