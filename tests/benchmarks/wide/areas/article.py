"""The Article mode, on one long article."""

import itertools
import random
from functools import partial

from tests.benchmarks.wide.person import person_at

MODE, TEXT = "/m/article/article", ".ar-text"


def article_of(words):
    """A heading and a citation for every 500 words."""
    seeded = random.Random(1)
    vocabulary = ["".join(seeded.choices("abcdefghijklmnop", k=seeded.randint(2, 9))) for _ in range(3000)]
    blocks = []
    for part in range(words // 500):
        texts = [" ".join(seeded.choices(vocabulary, k=99)) + f" **p{part}x{n}**." for n in range(5)]
        citation = f"[^{part}]: https://example.org/{part}"
        blocks += [f"## Part {part}", *texts[:4], f"{texts[4]}[^{part}]", citation]
    return "\n\n".join(blocks)


def run(bench):
    words = 5000 * bench.scale

    def timed(feature, door, work, repeats=1):
        bench.time(f"Article: {feature}", door, f"{words:,} words", work, repeats)

    with person_at(bench) as person:
        person.visits(MODE, ".ar-choices")
        files = {"long.md": article_of(words)}
        timed("import", "Page", lambda: person.chooses("Open Markdown files", files, TEXT))
        timed("reload", "Page", lambda: person.visits(MODE, TEXT), 3)
        write(timed, person)
        keep(timed, person)


def write(timed, person):
    def save():
        person.page.keyboard.type("!")
        person.sees(".ar-saving", "Saving")
        person.page.keyboard.press("Control+s")
        return person.sees(".ar-saving", "Saved")

    person.page.locator(f"{TEXT} > p").nth(27).click(position={"x": 1, "y": 5})
    timed("type, a key", "Page", lambda: person.types("and so the tide comes in again "))
    timed("save", "Page", save, 3)
    timed("read_outline", "Tool", lambda: person.has_model_call("read_outline", "Part 9"), 3)
    parts, suggest = itertools.count(), partial(person.has_model_call, "edit_section", "to the user: 1")
    timed(
        "edit_section",
        "Tool",
        lambda: suggest(section=(part := next(parts)) + 1, find=f"p{part}x1", markdown="reworded"),
        3,
    )
    timed("accept all", "Page", lambda: person.clicks("Accept all", f"{TEXT} > p > strong", "reworded", 3))


def keep(timed, person):
    def open_version():
        person.page.locator(".ar-list button").last.click()
        return person.sees(".ar-preview", "Part 9")

    def compare():
        person.page.locator("dialog input[type=checkbox]").click()
        return person.sees(".ar-preview del", "reworded")

    def export(kind):
        with person.page.expect_download() as download:
            taken = person.clicks(kind, "body")
        assert "Part 9" in download.value.path().read_text()
        return taken

    timed("list versions", "Page", lambda: person.clicks("Versions", ".ar-list button"))
    timed("open a version", "Page", open_version)
    timed("compare with it", "Page", compare)
    timed("restore it", "Page", lambda: person.clicks("Restore", "body:not(:has(dialog[open]))"))
    person.clicks("Export", "dialog")
    for kind in ("Markdown", "HTML"):
        timed(f"export {kind}", "Page", partial(export, kind))
