"""What every provider is asked, and what it answers, whatever its wire format."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, Protocol

from chat.parts import Part, Replay, ToolCall
from switchboard.core.bulk import MANY_BYTES, MANY_ITEMS
from switchboard.core.jsonio import JsonObject
from tools.protocol import ToolSpec


@dataclass(slots=True)
class Image:
    # Either https: or data:.
    url: str


@dataclass(slots=True)
class Entry:
    """A user's message, or one round of an answer, in which every tool call has its result."""

    role: Literal["user", "assistant"]
    parts: Sequence[Part | Image]


@dataclass(slots=True, kw_only=True)
class Options:
    """The choices that mean the same on every wire. None leaves one to the provider."""

    max_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    stop: Sequence[str] = ()
    tool_choice: Literal["none", "required"] | ToolSpec | None = None
    parallel_tool_calls: bool = True
    output_schema: JsonObject | None = None
    effort: str | None = None
    wants_reasoning: bool = True
    end_user: str | None = None
    # The same for every request of one chat.
    cache_key: str | None = None


@dataclass(slots=True)
class Prompt:
    system: str
    entries: Sequence[Entry]
    tools: Sequence[ToolSpec] = ()
    options: Options = field(default_factory=Options)

    @property
    def is_long(self) -> bool:
        """A walk through it, which parses calls' arguments and copies images, is work for `bulk.run`."""
        items, size = len(self.tools), 0
        for entry in self.entries:
            for part in entry.parts:
                items += 1
                if isinstance(part, ToolCall):
                    size += len(part.arguments) + sum(map(len, part.images))
                elif isinstance(part, Image):
                    size += len(part.url)
                if items > MANY_ITEMS or size > MANY_BYTES:
                    return True
        return False


class WireRequest(Protocol):
    """A request in one provider kind's own format. That kind gets it whole, others its translation."""

    @property
    def kind(self) -> str: ...

    @property
    def body(self) -> JsonObject: ...

    @property
    def is_long(self) -> bool: ...

    def as_prompt(self) -> Prompt: ...


@dataclass(slots=True)
class TextDelta:
    text: str


@dataclass(slots=True)
class TextEnded:
    """Ends one of an answer's messages, with what the provider wants back beside its text."""

    replay: Replay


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


FinishReason = Literal["stop", "tool_calls", "length", "content_filter"]


@dataclass(slots=True)
class Finished:
    reason: FinishReason


Event = TextDelta | TextEnded | ReasoningDelta | ReasoningEnded | ToolRequested | Finished


@dataclass(slots=True)
class Verbatim:
    """A piece of the answer that no event describes, in the format of the WireRequest that asked for it."""

    fields: JsonObject


# What one read from a provider brought. It is empty if the provider only showed that it is alive.
Batch = list[Event | Verbatim]


@dataclass(slots=True)
class Usage:
    """None means unknown. Input includes cached tokens."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: Decimal | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    # Counts that have rates of their own, such as `web_searches`, by their names in genai-prices.
    special: dict[str, int] = field(default_factory=dict)

    def clear(self) -> None:
        self.input_tokens = self.output_tokens = self.cost = None
        self.cache_read_tokens = self.cache_write_tokens = 0
        self.special = {}
