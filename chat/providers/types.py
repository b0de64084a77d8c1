"""What every provider is asked, and what it answers, whatever its wire format."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from chat.parts import Part, Replay
from tools.protocol import ToolSpec


@dataclass(slots=True)
class Entry:
    """A user's message, or one round of an answer, in which every tool call has its result."""

    role: Literal["user", "assistant"]
    parts: Sequence[Part]


@dataclass(slots=True)
class Prompt:
    system: str
    entries: Sequence[Entry]
    tools: Sequence[ToolSpec] = ()


@dataclass(slots=True)
class TextDelta:
    text: str


@dataclass(slots=True)
class ReasoningDelta:
    text: str


@dataclass(slots=True)
class ReasoningEnded:
    """Seals the reasoning so far, which may be empty, with what the provider wants back."""

    replay: Replay


@dataclass(slots=True)
class ToolRequested:
    """A whole call, once all its fragments have arrived."""

    wire_id: str
    name: str
    arguments: str
    replay: Replay | None = None


@dataclass(slots=True)
class Finished:
    reason: Literal["stop", "tool_calls", "length", "content_filter"]


Event = TextDelta | ReasoningDelta | ReasoningEnded | ToolRequested | Finished


@dataclass(slots=True)
class Usage:
    """None means unknown. Input includes cached tokens."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: Decimal | None = None
