"""How large a request is, without a tokenizer: every vendor has its own."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from chat.parts import Part, Reasoning, Text, ToolCall
from chat.providers import relayed
from chat.providers.types import (
    Batch,
    Image,
    Prompt,
    ReasoningDelta,
    TextDelta,
    ToolRequested,
    Verbatim,
    WireRequest,
)
from switchboard.core.jsonio import JsonObject, dumps

BYTES_PER_TOKEN = 4
USUAL_IMAGE_TOKENS, MOST_IMAGE_TOKENS = 1_500, 40_000
# What a provider adds of its own, such as instructions for tools.
MOST_FRAMING_TOKENS = 1_000
# No model reads or writes more at once.
LARGEST_WINDOW_TOKENS = 1_000_000
MOST_ANSWERS = 10_000
IMAGE_TYPES = ("image", "image_url", "input_image")
FILE_TYPES = ("document", "file", "video_url")
LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")


@dataclass(slots=True)
class Size:
    text_bytes: int = 0
    images: int = 0
    # The limit that the caller has put on one answer, and how many answers it wants.
    max_output_tokens: int | None = None
    answers: int = 1
    # It has input whose length the request does not show, such as a PDF or a web search.
    is_open_ended: bool = False
    surcharge: str | None = None

    @property
    def likely_tokens(self) -> int:
        return tokens_in(self.text_bytes) + self.images * USUAL_IMAGE_TOKENS

    @property
    def most_tokens(self) -> int:
        """No token is shorter than a byte."""
        unseen = LARGEST_WINDOW_TOKENS if self.is_open_ended else MOST_FRAMING_TOKENS
        return self.text_bytes + self.images * MOST_IMAGE_TOKENS + unseen

    def add_text(self, text: str) -> None:
        self.text_bytes += bytes_in(text)

    def add_part(self, part: Part | Image) -> None:
        if isinstance(part, Text | Reasoning):
            self.add_text(part.text)
        elif isinstance(part, ToolCall):
            self.add_text(part.name + part.arguments)
            self.add_text(part.result or "")
            self.images += len(part.images)
        elif isinstance(part, Image):
            self.images += 1

    def add_json(self, document: Any) -> None:
        waiting = [document]
        while waiting:
            match value := waiting.pop():
                case str():
                    self.add_text(value)
                case dict():
                    waiting += [*value, *value.values()]
                case list():
                    waiting += value
                case _:
                    self.text_bytes += BYTES_PER_TOKEN

    def add_content(self, content: Any) -> None:
        """Messages or their blocks. Only here is an image one: in a tool's schema, the same JSON is text."""
        for block in content if isinstance(content, list) else [content]:
            if not isinstance(block, dict):
                self.add_json(block)
            elif block.get("type") in IMAGE_TYPES and "role" not in block:
                self.images += 1
            else:
                self.is_open_ended |= block.get("type") in FILE_TYPES
                self.add_json([value for name, value in block.items() if name not in ("content", "source")])
                self.add_content(block.get("content", []))
                self.add_content(block.get("source", []))


def size_of(request: Prompt | WireRequest) -> Size:
    if isinstance(request, Prompt):
        size = preamble_of(request)
        for entry in request.entries:
            for part in entry.parts:
                size.add_part(part)
        return size
    body = request.body
    limits = [_count(body[name]) for name in LIMIT_FIELDS if body.get(name) is not None]
    size = Size(
        # A provider may take one that is not a count, such as -1, for no limit at all.
        max_output_tokens=max(limits) if limits and all(limits) else None,
        answers=min(max(_count(body.get("n")), _count(body.get("best_of")), 1), MOST_ANSWERS),
        is_open_ended=relayed.fetches(body),
        surcharge=relayed.surcharge(body),
    )
    size.add_content(body["messages"])
    rest = (value for name, value in body.items() if name not in ("model", "messages"))
    size.add_json([value for value in rest if isinstance(value, str | list | dict)])
    return size


def _count(value: Any) -> int:
    """Many servers take 50.0 or "50" for 50. Zero if it is no count."""
    with suppress(TypeError, ValueError, OverflowError):
        return max(int(float(value)), 0)
    return 0


def preamble_of(prompt: Prompt) -> Size:
    """All but the messages."""
    size = Size(max_output_tokens=prompt.options.max_tokens)
    size.add_text(prompt.system)
    size.add_json(prompt.options.output_schema or "")
    for tool in prompt.tools:
        size.add_text(tool.name + tool.description + dumps(tool.parameters))
    return size


def output_bytes(batch: Batch) -> int:
    total = 0
    for event in batch:
        if isinstance(event, (TextDelta, ReasoningDelta)):
            total += bytes_in(event.text)
        elif isinstance(event, ToolRequested):
            total += bytes_in(event.name + event.arguments)
        elif isinstance(event, Verbatim):
            total += _passed_on_bytes(event.fields)
    return total


def _passed_on_bytes(fields: JsonObject) -> int:
    """Output that a client gets before any event has it, and could keep by hanging up."""
    match fields:
        case {"event": {"delta": {"partial_json": str(piece)}}}:
            return bytes_in(piece)
        case {"choices": list(choices)}:
            size = Size()
            size.add_content([choice["delta"] for choice in choices])
            return size.text_bytes
    return 0


def bytes_in(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def tokens_in(text_bytes: int) -> int:
    return -(-text_bytes // BYTES_PER_TOKEN)
