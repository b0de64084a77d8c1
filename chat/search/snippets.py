"""Cuts out the words around a hit, and says where in them the query stands."""

from bisect import bisect_left, bisect_right
from itertools import accumulate

from chat.search.text import Query, fold, tidy

BEFORE, LENGTH = 40, 200
BLOCK = 1000

Span = tuple[int, int]


def snippet_of(text: str, query: Query) -> tuple[str, list[Span]]:
    """The spans count code points, and there are none if the text does not match."""
    text = tidy(text)
    match = query.pattern.search(fold(text))
    first = _unfolded(text, match.start()) if match else 0
    start = max(0, first - BEFORE)
    if start and (space := text.find(" ", start, first)) >= 0:
        start = space + 1
    end = first + LENGTH - BEFORE + (len(match[0]) if match else 0)
    snippet = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
    return snippet, _spans(snippet, query)


def _unfolded(text: str, offset: int) -> int:
    """Where a place in the folded text is in the text itself."""
    start = 0
    while (length := len(fold(text[start : start + BLOCK]))) <= offset:
        start, offset = start + BLOCK, offset - length
    return start + bisect_right(_ends(text[start : start + BLOCK]), offset)


def _ends(text: str) -> list[int]:
    return list(accumulate(len(fold(character)) for character in text))


def _spans(text: str, query: Query) -> list[Span]:
    ends = _ends(text)
    spans: list[Span] = []
    for match in query.pattern.finditer(fold(text)):
        start, end = bisect_right(ends, match.start()), bisect_left(ends, match.end()) + 1
        # Two matches can lie within one character, such as a ligature.
        if not spans or start >= spans[-1][1]:
            spans.append((start, end))
    return spans
