"""How large a request is, without a tokenizer: every vendor has its own."""

from dataclasses import dataclass
from typing import Any

from chat.parts import Part, Reasoning, Text, ToolCall
from chat.providers.types import Batch, Image, Prompt, ReasoningDelta, TextDelta, ToolRequested, WireRequest
from switchboard.core.jsonio import dumps

BYTES_PER_TOKEN = 4
USUAL_IMAGE_TOKENS, MOST_IMAGE_TOKENS = 1_500, 40_000
# What a provider adds of its own, such as instructions for tools.
MOST_FRAMING_TOKENS = 1_000
IMAGE_TYPES = ("image", "image_url", "input_image")
LIMIT_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


@dataclass(slots=True)
class Size:
    text_bytes: int = 0
    images: int = 0
    # The limit that the caller has put on one answer, and how many answers it wants.
    max_output_tokens: int | None = None
    answers: int = 1

    @property
    def likely_tokens(self) -> int:
        return tokens_in(self.text_bytes) + self.images * USUAL_IMAGE_TOKENS

    @property
    def most_tokens(self) -> int:
        """No token is shorter than a byte."""
        return self.text_bytes + self.images * MOST_IMAGE_TOKENS + MOST_FRAMING_TOKENS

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
                case dict() if value.get("type") in IMAGE_TYPES:
                    self.images += 1
                case dict():
                    waiting += value.values()
                case list():
                    waiting += value
                case _:
                    self.text_bytes += BYTES_PER_TOKEN


def size_of(request: Prompt | WireRequest) -> Size:
    if isinstance(request, Prompt):
        size = preamble_of(request)
        for entry in request.entries:
            for part in entry.parts:
                size.add_part(part)
        return size
    body = request.body
    limits = [body[name] for name in LIMIT_FIELDS if type(body.get(name)) is int and body[name] > 0]
    size = Size(max_output_tokens=max(limits, default=None))
    size.answers = max(body["n"], 1) if type(body.get("n")) is int else 1
    size.add_json(
        [value for name, value in body.items() if name != "model" and isinstance(value, str | list)]
    )
    return size


def preamble_of(prompt: Prompt) -> Size:
    """All but the messages."""
    size = Size(max_output_tokens=prompt.options.max_tokens)
    size.add_text(prompt.system)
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
    return total


def bytes_in(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def tokens_in(text_bytes: int) -> int:
    return -(-text_bytes // BYTES_PER_TOKEN)
