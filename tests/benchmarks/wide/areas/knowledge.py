"""Knowledge, with the default model, on documents of about 15 kB."""

import itertools
import json
import random
import sys
from pathlib import Path

from tests.benchmarks.wide.person import enable, person_at
from tests.services.knowledge import handbook
from tests.support.server import ROOT

MODE, ROW, PASSAGES_IN_EACH = "/m/knowledge/knowledge", ".kn-documents li", 25


def texts():
    """Words follow Zipf's law, with the handbook's as the commonest."""
    seeded = random.Random(1)
    words = list(dict.fromkeys(" ".join(handbook.DOCUMENTS.values()).split()))
    words += ["".join(seeded.choices("abcdefghijklmnop", k=seeded.randint(3, 9))) for _ in range(50_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    while True:
        passages = (seeded.choices(words, cum_weights=weights, k=100) for _ in range(PASSAGES_IN_EACH))
        yield "\n\n".join(map(" ".join, passages))


def collect(count):
    from extensions import records
    from extensions.models import Extension
    from switchboard.accounts.models import User

    kept = [{"key": "collection:all", "value": {}, "summary": {"name": "All"}}]
    for number, text in zip(range(count), texts(), strict=False):
        # The last to be indexed is listed first.
        summary = {"name": f"Report {count - number}", "collection": "all"}
        kept.append({"key": f"document:{number:010x}", "value": text, "summary": summary})
    user, lines = User.objects.get(username="user"), "\n".join(map(json.dumps, kept)).encode()
    records.restore(user, Extension.objects.get(slug="knowledge"), lines)
    return str(user.pk)


def fill_with_random_vectors(folder, model_folder):
    """An exact search takes as long over these as over real ones, which take long to make."""
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(ROOT / "extensions/bundled/knowledge-index"))
    from local_model import LocalModel
    from store import PLACE_BITS, Store

    store, model, seeded = Store(folder), LocalModel(Path(model_folder)), random.Random(1)
    store.adopt(model.name)
    for entry in store.entries().values():
        store.add_vectors(model.name, entry.number << PLACE_BITS, 384, seeded.randbytes(384 * entry.passages))


def run(bench):
    count, model_folder = 100 * bench.scale, handbook.model_folder()

    def timed(feature, door, work, repeats=1):
        bench.time(f"Knowledge: {feature}", door, f"{count:,} documents", work, repeats)

    enable(bench, "knowledge")
    enable(bench, "knowledge-index", embeddings="off")
    index = bench.server.data_dir / "sidecars/knowledge-index/users" / bench.inside(collect, count)
    with person_at(bench) as person:
        timed("index all by keywords", "Page", lambda: person.visits(MODE, f"{ROW}:first-child", "Ready"))
        files = {f"Added {number}.txt": text for number, text in zip(range(10), texts(), strict=False)}
        added = (f"{ROW}:has([aria-label^='Remove Added'])", "Ready", 10)
        timed("add ten, by keywords", "Page", lambda: person.chooses("Add documents", files, *added))
        fill_with_random_vectors(index, model_folder)
        enable(bench, "knowledge-index", embeddings="local", local_model=model_folder)
        use(timed, person)


def use(timed, person):
    questions = (note["paraphrase"] for note in handbook.NOTES)

    def search():
        person.field("Search this collection").clear()
        person.page.locator(".kn-passages").wait_for(state="detached")
        return person.enters(
            "Search this collection",
            next(questions),
            ".kn-search:not(:has([aria-disabled=true])) ~ .kn-passages",
        )

    def remove():
        person.clicks("Remove A note.txt", "dialog")
        person.clicks("Remove", "body:not(:has(dialog[open]))")
        return search()

    person.visits(MODE, ROW, "Ready")
    timed("open", "Page", lambda: person.visits(MODE, ROW, "Ready"), 3)
    timed("search", "Page", search, 5)
    files, first = {"A note.txt": next(texts())}, f"{ROW}:first-child:has([aria-label='Remove A note.txt'])"
    timed("add one, with its vectors", "Page", lambda: person.chooses("Add documents", files, first, "Ready"))
    timed("search after removing one", "Page", remove)
    person.visits("/", "textarea")
    timed(
        "search_knowledge",
        "Tool",
        lambda: person.has_model_call("search_knowledge", "Report", query=next(questions)),
        5,
    )
