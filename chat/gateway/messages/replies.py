"""Events as a Messages answer, streamed or whole."""

import json
import re
import uuid
from collections.abc import Iterator
from contextlib import suppress

import orjson

from chat.parts import Reasoning, Replay
from chat.providers import seals
from chat.providers.types import (
    Batch,
    Event,
    Finished,
    ReasoningDelta,
    ReasoningEnded,
    TextDelta,
    TextEnded,
    ToolRequested,
    Usage,
    Verbatim,
)
from chat.providers.upstream import Model
from switchboard.core import jsonio
from switchboard.core.errors import InvalidJson
from switchboard.core.jsonio import JsonObject

STOP_REASONS = {
    "stop": "end_turn",
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "content_filter": "refusal",
}
LEGAL_ID = re.compile(r"[A-Za-z0-9_-]+")

Frames = Iterator[JsonObject]


class Blocks:
    """Turns events into the format's stream events, from one block's start to the last one's stop."""

    def __init__(self, *, shows_thinking: bool) -> None:
        self.ending: JsonObject = {"stop_reason": None, "stop_sequence": None}
        self._shows_thinking = shows_thinking
        self._index = -1
        self._open: str | None = None
        self._thought: list[str] = []
        # What has no block of its own. Providers need it back only beside a tool call.
        self._carried = seals.Sealed()
        self._call_ids: set[str] = set()

    def of(self, event: Event) -> Frames:
        match event:
            case TextDelta():
                yield from self._continue("text", {"text": ""})
                yield self._delta("text_delta", text=event.text)
            case TextEnded():
                self._carried.text = event.replay
                yield from self._close()
            case ReasoningDelta():
                self._thought.append(event.text)
                if self._shows_thinking:
                    yield from self._continue("thinking", {"thinking": "", "signature": ""})
                    yield self._delta("thinking_delta", thinking=event.text)
            case ReasoningEnded():
                yield from self._seal(event.replay)
            case ToolRequested():
                yield from self._call(event)
            case Finished():
                self.ending["stop_reason"] = self.ending["stop_reason"] or STOP_REASONS[event.reason]
                yield from self._close()

    def _seal(self, replay: Replay) -> Frames:
        thought, self._thought = "".join(self._thought), []
        # Some providers send it only after the text that follows the reasoning.
        is_late = self._open == "text" and bool(thought)
        if is_late or not self._shows_thinking:
            self._carried.reasoning.append(Reasoning(text=thought, replay=replay))
            return
        yield from self._continue("thinking", {"thinking": "", "signature": ""})
        yield self._delta("signature_delta", signature=seals.signature_of(replay, thought))
        yield from self._close()

    def _call(self, call: ToolRequested) -> Frames:
        carried, self._carried = self._carried, seals.Sealed()
        carried.call = call.replay
        if carried != self._carried:
            yield from self._start("redacted_thinking", {"data": seals.hidden(carried)})
        is_usable = LEGAL_ID.fullmatch(call.wire_id) and call.wire_id not in self._call_ids
        self._call_ids.add(call_id := call.wire_id if is_usable else f"toolu_{uuid.uuid4().hex[:24]}")
        yield from self._start("tool_use", {"id": call_id, "name": call.name, "input": {}})
        yield self._delta("input_json_delta", partial_json=_object_text(call.arguments))

    def _continue(self, kind: str, empty: JsonObject) -> Frames:
        if self._open != kind:
            yield from self._start(kind, empty)

    def _start(self, kind: str, fields: JsonObject) -> Frames:
        yield from self._close()
        self._index, self._open = self._index + 1, kind
        yield {"type": "content_block_start", "index": self._index, "content_block": {"type": kind, **fields}}

    def _delta(self, kind: str, **fields: str) -> JsonObject:
        return {"type": "content_block_delta", "index": self._index, "delta": {"type": kind, **fields}}

    def _close(self) -> Frames:
        if self._open:
            self._open = None
            yield {"type": "content_block_stop", "index": self._index}


def _object_text(arguments: str) -> str:
    """The format has no place for broken arguments. Under this name, they fail the client's check."""
    with suppress(InvalidJson):
        return jsonio.dumps(jsonio.parse_object(arguments.strip() or "{}"))
    return jsonio.dumps({"INVALID_JSON": arguments})


class Reply:
    def __init__(self, model: Model, *, wants_thinking: bool) -> None:
        self.model_id = model.id
        # Clients that have not asked for thinking read the first block as the text.
        self.blocks = Blocks(shows_thinking=wants_thinking or model.upstream.kind == "anthropic")
        # The provider's own last word, once its own events are being passed on.
        self.relayed: JsonObject | None = None

    def frames_in(self, batch: Batch) -> Frames:
        own = [
            each.fields["event"] for each in batch if isinstance(each, Verbatim) and "event" in each.fields
        ]
        if own or self.relayed is not None:
            self.relayed = self.relayed or {}
            for frame in own:
                if frame["type"] in ("message", "message_delta"):
                    self.relayed = frame
                else:
                    yield frame
            return
        for event in batch:
            if not isinstance(event, Verbatim):
                yield from self.blocks.of(event)
            elif "stop_reason" in event.fields:
                self.blocks.ending = dict(event.fields)

    def empty_message(self) -> JsonObject:
        return {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "content": [],
            "stop_reason": None,
            "stop_sequence": None,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }

    def usage_json(self, usage: Usage) -> JsonObject:
        """The format requires the counts, so unknown ones are zero. Its input leaves out cached tokens."""
        cached = usage.cache_read_tokens + usage.cache_write_tokens
        return {
            **((self.relayed or {}).get("usage") or {}),
            "input_tokens": max((usage.input_tokens or 0) - cached, 0),
            "output_tokens": usage.output_tokens or 0,
            "cache_read_input_tokens": usage.cache_read_tokens,
            "cache_creation_input_tokens": usage.cache_write_tokens,
            "cost": None if usage.cost is None else float(usage.cost),
        }


class Stream(Reply):
    _has_begun = False

    def add(self, batch: Batch) -> bytes:
        return b"".join(map(self._encoded, self.frames_in(batch)))

    def ending(self, usage: Usage) -> bytes:
        last = self.relayed or {"type": "message_delta", "delta": self.blocks.ending}
        return self._encoded({**last, "usage": self.usage_json(usage)}) + sse_frame({"type": "message_stop"})

    def _encoded(self, frame: JsonObject) -> bytes:
        is_start = frame["type"] == "message_start"
        if self._has_begun:
            return b"" if is_start else sse_frame(frame)
        self._has_begun = True
        message = {**self.empty_message(), **(frame["message"] if is_start else {}), "model": self.model_id}
        return sse_frame({"type": "message_start", "message": message}) + self._encoded(frame)


def sse_frame(frame: JsonObject) -> bytes:
    try:
        data = orjson.dumps(frame)
    except TypeError:
        # Half a surrogate pair, whose other half is in the provider's next event.
        data = json.dumps(frame).encode()
    return b"event: %b\ndata: %b\n\n" % (frame["type"].encode(), data)


class Whole(Reply):
    def __init__(self, model: Model, *, wants_thinking: bool) -> None:
        super().__init__(model, wants_thinking=wants_thinking)
        self._content: list[tuple[JsonObject, dict[str, list[str]]]] = []

    def add(self, batch: Batch) -> None:
        for frame in self.frames_in(batch):
            if block := frame.get("content_block"):
                self._content.append((block, {}))
            for name, piece in frame.get("delta", {}).items():
                if name != "type":
                    self._content[-1][1].setdefault(name, []).append(piece)

    def as_json(self, usage: Usage) -> JsonObject:
        for block, pieces in self._content:
            block |= {name: "".join(each) for name, each in pieces.items()}
            if "partial_json" in block:
                block["input"] = orjson.loads(block.pop("partial_json"))
        built = {"content": [block for block, _ in self._content], **self.blocks.ending}
        message = {**self.empty_message(), **(jsonio.clean(self.relayed) or built)}
        return {**message, "model": self.model_id, "usage": self.usage_json(usage)}
