"""Cuts a text into passages, and a passage into the terms that keywords match."""

import re
import unicodedata
from collections.abc import Iterator

# In UTF-8, which follows a model's tokens across scripts better than characters do.
PASSAGE_BYTES = 900
# A vector of several topics is close to none of them, so a passage ends with its paragraph.
PARAGRAPH_END = re.compile(r"\n\s*\n|\n(?=#{1,6} )")
# Or else at the last break of the first kind that it has: sentence, line, word.
BREAKS = [re.compile(each) for each in (r"[.!?][\"')”’]?\s|[。！？]", r"\n", r"[\s，、；]")]
_VISIBLE = re.compile(r"\S")

# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, kana, Han and, for its endings, Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af"
)
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_PUNCTUATION = re.compile(r"[\s!-/:-@\[-`{-~\u2000-\u206f\u3000-\u303f]+")
_ASKING_WORDS = re.compile(
    "a|about|am|an|and|any|are|as|at|be|by|can|could|did|do|does|for|from|had|has|have|how|i|if|in|is|it|me|"
    "my|of|on|or|our|s|should|so|t|that|the|their|there|they|this|to|us|was|we|were|what|when|where|which|"
    "who|why|will|with|would|you|your"
)


def spans_of(text: str) -> Iterator[tuple[int, int]]:
    """Each passage's start and end. Together they hold all but the white space between them."""
    end = 0
    while visible := _VISIBLE.search(text, end):
        start = visible.start()
        window = text[start : start + PASSAGE_BYTES].encode()[:PASSAGE_BYTES].decode(errors="ignore")
        if start + len(window) < len(text):
            window = window[: _end_of(window)]
        end = start + len(window.rstrip())
        yield start, end


def _end_of(window: str) -> int:
    shortest = len(window) // 3
    if paragraph := PARAGRAPH_END.search(window, shortest):
        return paragraph.end()
    for kind in BREAKS:
        if found := list(kind.finditer(window, shortest)):
            return found[-1].end()
    return len(window)


def terms_of(text: str) -> str:
    """For SQLite's tokenizer, which folds and stems words but cannot find them in unspaced scripts."""
    return _UNSPACED_RUN.sub(_characters_and_pairs, unicodedata.normalize("NFKC", text))


def _characters_and_pairs(run: re.Match[str]) -> str:
    pairs = (run[0][start : start + 2] for start in range(len(run[0]) - 1))
    return f" {' '.join([*pairs, *run[0]])} "


def keywords_of(query: str) -> list[str]:
    words = list(dict.fromkeys(filter(None, _PUNCTUATION.split(terms_of(query).lower()))))
    return [word for word in words if not _ASKING_WORDS.fullmatch(word)] or words
