"""A release's files, and how they differ from the running one's, as a reviewer needs to see them."""

import difflib
import re
from dataclasses import dataclass

from extensions.models import Release

# difflib can take quadratic time, and the page must open whatever was uploaded.
MAX_DIFF_LINES = 3000
MAX_INLINE_CHARACTERS = 300_000
# These reorder or hide text, so code could read as something that it is not.
DECEPTIVE = re.compile("[\u200b-\u200f\u2028-\u202e\u2060-\u2069\x00-\x08\x0b-\x1f]")


@dataclass(frozen=True, slots=True)
class Source:
    path: str
    size: int
    change: str
    # None where it is binary or too long to show, and has to be downloaded.
    text: str | None
    diff: list[tuple[str, str]]


def _legible(content: bytes) -> str | None:
    try:
        text = content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        return None
    if len(text) > MAX_INLINE_CHARACTERS:
        return None
    return DECEPTIVE.sub(lambda found: f"⟦U+{ord(found[0]):04X}⟧", text)


def _diff(before: str | None, after: str | None) -> list[tuple[str, str]]:
    if before is None or after is None or max(before.count("\n"), after.count("\n")) > MAX_DIFF_LINES:
        return []
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]
    return [({"+": "added", "-": "removed", "@": "hunk"}.get(line[0], ""), line) for line in lines]


def sources_of(release: Release, running: Release | None) -> list[Source]:
    after = release.read_files()
    before = running.read_files() if running else after
    sources = []
    for path in sorted(after | before):
        old, new = before.get(path), after.get(path)
        change = "" if old == new else "added" if old is None else "removed" if new is None else "changed"
        text = _legible(new or b"")
        sources.append(
            Source(path, len(new or b""), change, text, _diff(_legible(old or b""), text) if change else [])
        )
    return sources
