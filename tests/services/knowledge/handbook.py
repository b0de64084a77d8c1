"""Measures how well a search finds the handbook's notes."""

import tomllib
from pathlib import Path
from statistics import mean

from tests.services import hub

MODEL = "Xenova/all-MiniLM-L6-v2"
NOTES = tomllib.loads(Path(__file__).with_name("handbook.toml").read_text())["notes"]
# Numbered, so that a name gives nothing away.
DOCUMENTS = {f"n{number}": note["text"] for number, note in enumerate(NOTES)}


def model_folder():
    hub.download(MODEL, "onnx/model_quantized.onnx")
    return str(hub.download(MODEL, "tokenizer.json").parent)


def quality(owner, kind):
    """Recall at 5, and the mean reciprocal rank within the first 20."""
    ranks = []
    for note in NOTES:
        if kind in note:
            found = [note["text"] in each["text"] for each in owner.search(note[kind], limit=20)["passages"]]
            ranks.append(found.index(True) + 1 if any(found) else float("inf"))
    return mean(rank <= 5 for rank in ranks), mean(1 / rank for rank in ranks)
