"""Measures how well a search finds the handbook's notes."""

import tomllib
from pathlib import Path
from statistics import mean

NOTES = tomllib.loads(Path(__file__).with_name("handbook.toml").read_text())["notes"]
# Numbered, so that a name gives nothing away.
DOCUMENTS = {f"n{number}": note["text"] for number, note in enumerate(NOTES)}


def quality(owner, kind):
    """Recall at 5, and the mean reciprocal rank within the first 20."""
    ranks = []
    for name, note in zip(DOCUMENTS, NOTES, strict=True):
        if kind in note:
            found = owner.finds(note[kind], limit=20)
            ranks.append(found.index(name) + 1 if name in found else float("inf"))
    return mean(rank <= 5 for rank in ranks), mean(1 / rank for rank in ranks)
