"""Takes what a user wrote out of an extension's error, which admins read."""

import re
from collections.abc import Iterator
from itertools import pairwise

# A quoted text has its line breaks escaped, and the letter of an escape belongs to no word.
WORD = re.compile(r"(?<!\\)\w+")
QUOTED = re.compile(r"`[^`]*`?|\"[^\"]*\"?|“[^”]*”?|(?<!\w)'[^']*'?")
MAX_SEARCHED_CHARACTERS = 200_000


def without_quotes_of(given: object, error: str) -> str:
    """A plain word that the two merely share stays, or few errors would keep their sense."""
    texts = set(_texts_in(given))
    written = "\n".join(texts)[:MAX_SEARCHED_CHARACTERS]
    words = list(WORD.finditer(error))
    quoted = {index for span in QUOTED.finditer(error) for index in range(*span.span())}
    theirs = set()
    for word in words:
        stands_out = word.start() in quoted or (len(word[0]) > 3 and not _is_plain(word[0]))
        if word[0] in texts or (stands_out and word[0] in written):
            theirs.add(word.start())
    for first, second in pairwise(words):
        if error[first.start() : second.end()] in written:
            theirs |= {first.start(), second.start()}
    return WORD.sub(lambda word: "…" if word.start() in theirs else word[0], error)


def _is_plain(word: str) -> bool:
    return word.isascii() and word.isalpha()


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
    elif isinstance(value, str):
        yield value
