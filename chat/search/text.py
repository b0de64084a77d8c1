"""Turns texts and queries into terms, the same way for both databases."""

import re
import string
import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from switchboard.core import bulk

# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, kana, Han and, for its endings, Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af"
)
_LETTER = rf"[^\W_{_UNSPACED}]"
_TOKEN = re.compile(rf"[{_UNSPACED}]+|{_LETTER}+|\S")
_ASCII_TOKEN = re.compile(r"[a-z0-9]+|\S")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_IS_LETTER = re.compile(_LETTER).match
_NEEDLE = re.compile(r'(?<!\S)"([^"]+)"(?!\S)|(\S+)')

# Accents, Hebrew and Arabic vowel points, and what is invisible.
_IGNORED = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u00ad\u200b-\u200f\ufe00-\ufe0f\ufeff]")
_PLAIN = str.maketrans("øłđħı‘’“”„", 'oldhi\'\'"""') | str.maketrans({"æ": "ae", "œ": "oe"})
# Both engines read ASCII symbols as syntax. Their full-width twins are letters, and in no folded text.
_SYMBOLS = {symbol: chr(ord(symbol) + 0xFEE0) for symbol in string.punctuation}

TERM_LENGTH = 32
# An engine reads all that each prefix matches. Any further ones are looked for in the candidates' texts.
MOST_PREFIXES = 2
# Each term is a lookup, and these few rule out nearly as much as all would.
PROBE_TERMS = 4
# Two neighbouring words are hashed to one of these private-use characters. A rare phrase of common words
# then has few candidates, and a volume no more terms than this for all its pairs.
_PAIRS = [chr(0xF0000 + number) for number in range(8192)]


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        bare = _IGNORED.sub("", unicodedata.normalize("NFKD", chr(code)).casefold())
        folded = unicodedata.normalize("NFC", bare).translate(_PLAIN) if code >= ord(" ") else " "
        self[code] = folded
        return folded


_FOLDING = _Folding()


def tidy(text: str) -> str:
    """One line, with each accent joined to its letter."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def fold(tidied: str) -> str:
    """Drop case and accents. Each character folds by itself, so a match can be traced back."""
    return "".join(piece.translate(_FOLDING) for piece in bulk.pieces(tidied))


def terms_in(folded: str) -> list[str]:
    """Each once: pairs of words, words, symbols, and overlapping pairs of unspaced scripts' characters."""
    pattern = _ASCII_TOKEN if folded.isascii() else _TOKEN
    # Not findall, whose one call would hold every stream for a long text.
    tokens = [match[0] for match in pattern.finditer(folded)]
    groups = [_pairs_of(tokens), *map(_terms_of, dict.fromkeys(tokens))]
    return list({term: None for group in groups for term in group})


def _pairs_of(tokens: Sequence[str]) -> list[str]:
    """Of words alone: symbols are passed over, and so are unspaced runs, which a query may hold in part."""
    words = [token[:TERM_LENGTH].encode() for token in tokens if _IS_LETTER(token)]
    return [_PAIRS[zlib.crc32(b" ".join(pair)) % len(_PAIRS)] for pair in pairwise(words)]


def _terms_of(token: str) -> list[str]:
    if _IS_UNSPACED(token):
        return [token[start : start + 2] for start in range(len(token))]
    return [_SYMBOLS.get(token) or token[:TERM_LENGTH]]


@dataclass(frozen=True)
class Query:
    """A text matches if it holds every needle: a run of characters, or a phrase in quotes."""

    needles: list[str]
    terms: list[str]
    # A text needs some term that starts with each of these.
    prefixes: list[str]

    @classmethod
    def parse(cls, typed: str) -> Query:
        found = _NEEDLE.findall(fold(tidy(typed)))
        needles = [needle for phrase, run in found if (needle := (phrase or run).strip())]
        runs = [_TOKEN.findall(needle) for needle in needles]
        prefixes = []
        # The last word may be half typed.
        if runs and not found[-1][0] and _IS_LETTER(runs[-1][-1]) and len(runs[-1][-1]) > 1:
            prefixes.append(runs[-1].pop()[:TERM_LENGTH])
        terms = [pair for run in runs for pair in _pairs_of(run)]
        for token in (token for run in runs for token in run):
            if not _IS_UNSPACED(token):
                terms += _terms_of(token)
            elif len(token) > 1:
                terms += _terms_of(token)[:-1]
            else:
                prefixes.append(token)
        return cls(needles, list(dict.fromkeys(terms)), list(dict.fromkeys(prefixes))[:MOST_PREFIXES])

    @cached_property
    def probe(self) -> Query:
        """A cheaper query that finds at least as much. Pairs are rarest, and length stands in for rarity."""
        terms = sorted(self.terms, key=lambda term: (term < _PAIRS[0], -len(term)))[:PROBE_TERMS]
        is_telling = any(
            term >= _PAIRS[0] or len(term) >= len(self.prefixes[0]) for term in terms if self.prefixes
        )
        return Query(self.needles, terms, [] if is_telling else self.prefixes)

    @cached_property
    def substrings(self) -> list[str]:
        """The needles that terms cannot vouch for, since terms have no order and pairs are hashed."""
        return [needle for needle in self.needles if needle not in (*self.terms, *self.prefixes)]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Finds any needle in a folded text, where it starts a word."""
        choices = [
            rf"(?<!{_LETTER})" * bool(_IS_LETTER(needle))
            + re.escape(needle)
            + rf"(?!{_LETTER})" * bool(_IS_LETTER(needle) and needle in self.terms)
            for needle in sorted(self.needles, key=len, reverse=True)
        ]
        return re.compile("|".join(choices))
