"""How well Knowledge finds passages: `.venv/bin/pytest -s tests/benchmarks/recall.py`."""

import pytest

from tests.services.knowledge import handbook
from tests.services.knowledge.conftest import knowledge, model_folder, owner  # noqa: F401
from tests.support.server import ROOT, eventually


def among_the_manual():
    """One file, so that a passage mixes several notes."""
    pages = {path.name: path.read_text() for path in ROOT.glob("docs/**/*.md") if path.stem != "knowledge"}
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
