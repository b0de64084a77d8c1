"""What the decoders of all wire formats share: clean, merged events and one well-formed ending."""

from dataclasses import dataclass, field
from typing import Any

from chat.parts import Replay
from chat.providers.thinking import ThinkTags
from chat.providers.types import (
    Batch,
    Event,
    Finished,
    FinishReason,
    ReasoningDelta,
    TextDelta,
    ToolRequested,
    Usage,
    Verbatim,
)
from chat.providers.upstream import Model
from switchboard.core.jsonio import JsonObject, clean, clean_text

MAX_TOKEN_COUNT = 2**31


@dataclass(slots=True)
class PartialCall:
    wire_id: str = ""
    name: str = ""
    fragments: list[str] = field(default_factory=list)
    opaque: JsonObject = field(default_factory=dict)


class Decoder:
    """Takes a response's JSON documents in `decode`, and gives events in `take`."""

    def __init__(self, model: Model, usage: Usage) -> None:
        self.model = model
        self.usage = usage
        self.calls: list[PartialCall] = []
        # Set once the provider has said that the answer is whole.
        self.reason: FinishReason | None = None
        # Set once it has said that nothing more will come, not even usage.
        self.is_over = False
        self.tags = ThinkTags(self.add_reasoning, self._add_text)
        self._batch: Batch = []
        self._run: list[str] = []
        self._run_type: type[TextDelta | ReasoningDelta] = TextDelta

    def decode(self, document: Any) -> None:
        raise NotImplementedError

    def add_reasoning(self, text: str) -> None:
        if self._run_type is not ReasoningDelta:
            self._end_run()
            self._run_type = ReasoningDelta
        self._run.append(text)

    def emit(self, event: Event | Verbatim) -> None:
        self._end_run()
        self._batch.append(event)

    def replay(self, data: JsonObject) -> Replay:
        return {"issuer": self.model.issuer, "data": clean(data)}

    def take(self) -> Batch:
        """The events since the last call, with adjacent deltas joined."""
        self._end_run(may_continue=True)
        batch, self._batch = self._batch, []
        return batch

    def flush(self) -> None:
        """Release any text that was held back to see what followed it."""
        self.tags.close()
        self._end_run()

    def finish(self, reason: FinishReason) -> None:
        calls = [call for call in self.calls if call.name]
        if reason == "length" and calls and not any(calls[-1].fragments):
            # Cut off before its arguments, it would look like a call that has none.
            calls.pop()
        for call in calls:
            arguments = clean_text("".join(call.fragments))
            replay = self.replay(call.opaque) if call.opaque else None
            self.emit(ToolRequested(clean_text(call.wire_id), clean_text(call.name), arguments, replay))
        if reason in ("stop", "tool_calls"):
            reason = "tool_calls" if calls else "stop"
        self.emit(Finished(reason))

    def _add_text(self, text: str) -> None:
        if self._run_type is not TextDelta:
            self._end_run()
            self._run_type = TextDelta
        self._run.append(text)

    def _end_run(self, may_continue: bool = False) -> None:
        if not self._run:
            return
        text, self._run = "".join(self._run), []
        if may_continue and "\ud800" <= text[-1:] <= "\udbff":
            # The other half of this character is still on its way.
            text, self._run = text[:-1], [text[-1]]
        if text := clean_text(text):
            self._batch.append(self._run_type(text))


def count(value: Any) -> int | None:
    """A number of tokens, if the provider sent a believable one."""
    return int(value) if type(value) in (int, float) and 0 <= value < MAX_TOKEN_COUNT else None


def as_text(value: Any) -> str:
    if type(value) is not str:
        raise TypeError("Expected text")
    return value
