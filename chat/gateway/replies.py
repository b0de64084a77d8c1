"""Events as a Chat Completions answer, streamed or whole, and well-formed whatever the provider sent."""

import time
import uuid
from typing import Any

import orjson

from chat.providers.types import (
    Batch,
    Event,
    Finished,
    ReasoningDelta,
    TextDelta,
    TextEnded,
    ToolRequested,
    Usage,
    Verbatim,
)
from switchboard.core.jsonio import JsonObject

# Fields of a delta that continue from one chunk to the next.
CONTINUED = ("content", "reasoning_content", "refusal", "arguments")


class Reply:
    def __init__(self, model_id: str, kind: str) -> None:
        self.head = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": kind,
            "created": int(time.time()),
            "model": model_id,
        }
        # What the provider put beside its choices, its own account of the usage included.
        self.extras: JsonObject = {}
        self.finish_reason: str | None = None
        self._call_ids: list[str] = []
        self._has_function_call = False
        # Goes before any more text, once one of the answer's several messages has ended.
        self._gap = ""

    def choices_in(self, event: Event | Verbatim) -> list[JsonObject]:
        delta: JsonObject
        match event:
            case TextDelta():
                delta, self._gap = {"content": self._gap + event.text}, ""
            case TextEnded():
                self._gap = "\n\n"
                return []
            case ReasoningDelta():
                delta = {"reasoning_content": event.text}
            case ToolRequested():
                delta = {"tool_calls": [self._call(event)]}
            case Verbatim(fields={"choices": list(choices)}):
                self._has_function_call |= any("function_call" in each["delta"] for each in choices)
                return choices
            case Verbatim():
                self.extras |= event.fields
                return []
            case Finished("stop") if self._has_function_call:
                self.finish_reason = "function_call"
                return []
            case Finished():
                self.finish_reason = event.reason
                return []
            case _:
                return []
        return [{"index": 0, "delta": delta, "finish_reason": None}]

    def usage_json(self, usage: Usage) -> JsonObject | None:
        reported = self.extras.pop("usage", None)
        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        return {
            "prompt_tokens_details": {"cached_tokens": usage.cache_read_tokens},
            **(reported or {}),
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.input_tokens + usage.output_tokens,
            "cost": None if usage.cost is None else float(usage.cost),
        }

    def _call(self, call: ToolRequested) -> JsonObject:
        is_usable = call.wire_id and call.wire_id not in self._call_ids
        self._call_ids.append(call.wire_id if is_usable else f"call_{uuid.uuid4().hex[:24]}")
        fields = {"index": len(self._call_ids) - 1, "id": self._call_ids[-1], "type": "function"}
        fields |= call.replay["data"] if call.replay else {}
        if fields["type"] == "custom":
            return {**fields, "custom": {"name": call.name, "input": call.arguments}}
        return {**fields, "function": {"name": call.name, "arguments": call.arguments.strip() or "{}"}}


class Chunks(Reply):
    def __init__(self, model_id: str) -> None:
        super().__init__(model_id, "chat.completion.chunk")
        self._has_role = False

    def add(self, batch: Batch) -> bytes:
        return b"".join([self._frame(choices) for event in batch if (choices := self.choices_in(event))])

    def ending(self, usage: Usage | None) -> bytes:
        usage_json = self.usage_json(usage or Usage())
        frames = self._frame([{"index": 0, "delta": {}, "finish_reason": self.finish_reason}], self.extras)
        if usage_json:
            frames += self._frame([], {"usage": usage_json})
        return frames + b"data: [DONE]\n\n"

    def _frame(self, choices: list[JsonObject], extras: JsonObject | None = None) -> bytes:
        if not self._has_role:
            # Clients expect the first choice to come first, and with its role.
            self._has_role = True
            opening = {"index": 0, "delta": {"role": "assistant", "content": ""}, "finish_reason": None}
            return self._frame([opening]) + self._frame(choices, extras)
        return b"data: %b\n\n" % orjson.dumps({**self.head, "choices": choices, **(extras or {})})


class Completion(Reply):
    def __init__(self, model_id: str) -> None:
        super().__init__(model_id, "chat.completion")
        self._pieces: dict[int, list[JsonObject]] = {0: []}

    def add(self, batch: Batch) -> None:
        for event in batch:
            for choice in self.choices_in(event):
                self._pieces.setdefault(choice["index"], []).append(choice)

    def as_json(self, usage: Usage) -> JsonObject:
        self._pieces[0].append({"index": 0, "delta": {}, "finish_reason": self.finish_reason})
        choices = [_whole_choice(pieces) for pieces in self._pieces.values()]
        usage_json = self.usage_json(usage)
        return {**self.head, **self.extras, "choices": choices, "usage": usage_json}


def _whole_choice(pieces: list[JsonObject]) -> JsonObject:
    choice = _joined("choice", pieces)
    message = {"role": "assistant", "content": None, **choice.pop("delta")}
    for call in message.get("tool_calls") or ():
        call.pop("index", None)
    if message["content"] is None and not (message.get("tool_calls") or message.get("refusal")):
        message["content"] = ""
    return {"logprobs": None, **choice, "message": message}


def _joined(name: str, values: list[Any]) -> Any:
    values = [value for value in values if value is not None]
    if not values:
        return None
    if all(isinstance(value, dict) for value in values):
        names = dict.fromkeys(inner for value in values for inner in value)
        return {inner: _joined(inner, [value.get(inner) for value in values]) for inner in names}
    if all(isinstance(value, list) for value in values):
        return [item for value in values for item in value]
    if name in CONTINUED and all(isinstance(value, str) for value in values):
        return "".join(values)
    return values[-1]
