"""Knowledge's quality and speed: `.venv/bin/pytest -s tests/benchmarks/knowledge.py`."""

import random
import statistics
import sys
import time
from itertools import accumulate
from pathlib import Path

import numpy as np
import psutil
import pytest

from extensions.governance import BUNDLED
from tests.services.knowledge import handbook
from tests.services.knowledge.conftest import knowledge, model_folder, owner  # noqa: F401
from tests.support.server import ROOT, eventually

DOCUMENTS, PASSAGES_IN_EACH = 1000, 100


def among_the_manual():
    """One file, so that a passage mixes several notes."""
    pages = {path.name: path.read_text() for path in ROOT.glob("docs/*.md") if path.stem != "knowledge"}
    return pages | {"handbook.md": "\n\n".join(handbook.DOCUMENTS.values())}


@pytest.mark.parametrize("documents", [handbook.DOCUMENTS, among_the_manual()], ids=["apart", "together"])
def test_quality(owner, knowledge, model_folder, documents):  # noqa: F811
    owner.collect("Handbook", documents)
    eventually(lambda: "Not fully" not in owner.search("leave")["note"])
    for embeddings in ("off", "local"):
        knowledge(embeddings=embeddings, local_model=model_folder)
        if embeddings == "local":
            owner.wait_until_indexed()
        for kind in ("paraphrase", "exact"):
            recall, rank = handbook.quality(owner, kind)
            print(f"\nEmbeddings {embeddings}, {kind}: recall at 5 {recall:.2f}, MRR {rank:.2f}")


def large_library():
    """Words follow Zipf's law, with the handbook's as the commonest."""
    seeded = random.Random(1)
    words = list(dict.fromkeys(" ".join(handbook.DOCUMENTS.values()).split()))
    words += ["".join(seeded.choices("abcdefghijklmnop", k=seeded.randint(3, 9))) for _ in range(50_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return {
        f"d{number}": "\n\n".join(
            " ".join(seeded.choices(words, cum_weights=weights, k=100)) for _ in range(PASSAGES_IN_EACH)
        )
        for number in range(DOCUMENTS)
    }


def fill_with_random_vectors(folder, model_folder):  # noqa: F811
    """An exact search takes as long over these as over real ones, which take long to make."""
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(BUNDLED / "knowledge-index"))
    from local_model import LocalModel
    from store import PLACE_BITS, Store

    store, model, seeded = Store(folder), LocalModel(Path(model_folder)), np.random.default_rng(1)
    store.adopt(model.name)
    for entry in store.entries().values():
        store.add_vectors(model.name, entry.number << PLACE_BITS, 384, seeded.bytes(384 * entry.passages))
    started = time.perf_counter()
    model.embed([" ".join(list(handbook.DOCUMENTS.values())[:5])] * 50)
    print(f"The model embeds {50 / (time.perf_counter() - started):.0f} passages a second")
    return sum(entry.passages for entry in store.entries().values())


def test_speed(owner, knowledge, model_folder, server):  # noqa: F811
    owner.collect("Large", large_library())
    started = time.perf_counter()
    eventually(lambda: "Not fully" not in owner.search("leave")["note"], 900)
    print(f"\nIndexed by keywords in {time.perf_counter() - started:.0f} s")
    count = fill_with_random_vectors(owner.folder, model_folder)
    knowledge(embeddings="local", local_model=model_folder)
    owner.wait_until_indexed()
    times = [owner.call(note["paraphrase"])["duration_ms"] for note in handbook.NOTES]
    print(f"{count:,} passages: a search takes {statistics.median(times):.0f} ms, and at worst {max(times)}")
    children = psutil.Process(server.process.pid).children(recursive=True)
    (sidecar,) = (each for each in children if each.cmdline()[-1] == "knowledge_sidecar.py")
    size = sum(file.stat().st_size for file in owner.folder.iterdir())
    print(f"The sidecar holds {sidecar.memory_info().rss >> 20} MiB, and the index {size >> 20} MiB")
