"""Separates the reasoning that some models write into their text, between <think> tags."""

from collections.abc import Callable

OPEN, CLOSE = "<think>", "</think>"
# Some models write nothing but blank lines, and those cannot be held back for ever.
MAX_LEADING_BLANKS = 100


class ThinkTags:
    """Only a tag that opens the answer counts, so an answer that mentions one keeps it as text."""

    def __init__(self, on_reasoning: Callable[[str], None], on_text: Callable[[str], None]) -> None:
        self._on_reasoning, self._on_text = on_reasoning, on_text
        # The state is the method that takes the next text.
        self.feed: Callable[[str], None] = self._before_answer
        self._held = ""
        self._is_blank = True
        self._in_code_span = False

    def close(self) -> None:
        held, self._held = self._held, ""
        if self.feed == self._inside:
            self._reason(held.removesuffix(CLOSE))
        elif held:
            self._on_text(held)

    def _before_answer(self, text: str) -> None:
        text, self._held = self._held + text, ""
        start = text.lstrip()
        may_open = len(text) - len(start) <= MAX_LEADING_BLANKS
        if may_open and start.startswith(OPEN):
            self.feed = self._inside
            self.feed(start.removeprefix(OPEN))
        elif may_open and OPEN.startswith(start):
            self._held = text
        else:
            self.feed = self._on_text
            self.feed(text)

    def _inside(self, text: str) -> None:
        text, self._held = self._held + text, ""
        done = 0
        while (at := text.find(CLOSE, done)) >= 0:
            self._reason(text[done:at])
            done = at + len(CLOSE)
            if self._in_code_span and done == len(text):
                self._held = CLOSE
                return
            # A stray backtick must not swallow the answer, so a quoted tag has to end its span.
            if not (self._in_code_span and text[done] == "`"):
                self.feed = self._after_thought
                self.feed(text[done:])
                return
            self._reason(CLOSE)
        if (at := text.rfind("<", done)) >= 0 and CLOSE.startswith(text[at:]):
            text, self._held = text[:at], text[at:]
        self._reason(text[done:])

    def _after_thought(self, text: str) -> None:
        if text := text.lstrip():
            self.feed = self._on_text
            self.feed(text)

    def _reason(self, text: str) -> None:
        if text := text.lstrip() if self._is_blank else text:
            self._is_blank = False
            _, newline, line = text.rpartition("\n")
            self._in_code_span = (self._in_code_span and not newline) != bool(line.count("`") % 2)
            self._on_reasoning(text)
