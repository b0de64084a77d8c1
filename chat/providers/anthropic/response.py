"""Answers in the Messages format."""

from collections import Counter
from typing import Any

from django.utils.translation import gettext as _

from chat.providers import errors, sse
from chat.providers.decoding import Decoder, PartialCall, as_text, count
from chat.providers.types import FinishReason, ReasoningEnded, Usage
from chat.providers.upstream import Model
from switchboard.core.jsonio import JsonObject, clean, dumps

REASONS: dict[str, FinishReason] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}


class MessageDecoder(Decoder):
    def __init__(self, model: Model, usage: Usage) -> None:
        super().__init__(model, usage)
        self._calls: dict[Any, PartialCall] = {}
        self._inputs: dict[Any, JsonObject] = {}
        self._signature: str | None = None
        self._counts: dict[str, int] = {}

    def decode(self, document: Any) -> None:
        if document is sse.DONE:
            self.is_over = True
            return
        match document.get("type"):
            case "content_block_delta":
                self._delta(document.get("index"), document["delta"])
            case "content_block_start":
                self._start(document.get("index"), document["content_block"])
            case "content_block_stop":
                self._seal_thinking()
            case "message_start":
                # Its count of output tokens is only a placeholder.
                self._usage({**(document["message"].get("usage") or {}), "output_tokens": None})
            case "message_delta":
                self._end(document["delta"].get("stop_reason"), document.get("usage"))
            case "message_stop":
                self.is_over = True
            case "message":
                for index, block in enumerate(document["content"]):
                    self._start(index, block)
                self._end(document.get("stop_reason") or "end_turn", document.get("usage"))
            case _ if document.get("error"):
                raise errors.reported(self.model.upstream, document)

    def finish(self, reason: FinishReason) -> None:
        self._seal_thinking()
        for index, call in self._calls.items():
            if self._inputs[index] and not any(call.fragments):
                call.fragments = [dumps(clean(self._inputs[index]))]
        super().finish(reason)

    def _start(self, index: Any, block: JsonObject) -> None:
        self._seal_thinking()
        match block["type"]:
            case "text":
                self.tags.feed(as_text(block.get("text", "")))
            case "thinking":
                self._signature = block.get("signature") or ""
                self.add_reasoning(as_text(block.get("thinking", "")))
            case "redacted_thinking":
                self.emit(ReasoningEnded(self.replay(block)))
            case "tool_use":
                self._calls[index] = PartialCall(str(block.get("id") or ""), str(block["name"]))
                self._inputs[index] = block.get("input") or {}
                self.calls.append(self._calls[index])

    def _delta(self, index: Any, delta: JsonObject) -> None:
        match delta["type"]:
            case "text_delta":
                self._seal_thinking()
                self.tags.feed(as_text(delta["text"]))
            case "thinking_delta":
                self.add_reasoning(as_text(delta["thinking"]))
            case "signature_delta":
                self._signature = (self._signature or "") + delta["signature"]
            case "input_json_delta" if index in self._calls:
                self._calls[index].fragments.append(as_text(delta["partial_json"]))

    def _seal_thinking(self) -> None:
        if self._signature is not None:
            self.emit(ReasoningEnded(self.replay({"type": "thinking", "signature": self._signature})))
            self._signature = None

    def _end(self, reason: str | None, usage: JsonObject | None) -> None:
        self._usage(usage or {})
        if reason == "schema_enforcement_failed":
            raise errors.reported(self.model.upstream, _("The answer does not fit the requested schema."))
        if reason:
            self.reason = REASONS.get(reason, "stop")

    def _usage(self, reported: JsonObject) -> None:
        counts, usage = self._counts, self.usage
        counts.update(_counts_in(reported))
        # The totals leave out some of the provider's own passes, such as one that compacts the history.
        passes = sum(map(_counts_in, reported.get("iterations") or ()), Counter())
        counts |= {name: max(number, counts.get(name, 0)) for name, number in passes.items()}
        usage.cache_read_tokens = counts.get("cache_read_input_tokens", 0)
        usage.cache_write_tokens = counts.get("cache_creation_input_tokens", 0)
        # Here, unlike elsewhere, cached tokens are not part of the input's count.
        total = counts.get("input_tokens", 0) + usage.cache_read_tokens + usage.cache_write_tokens
        usage.input_tokens = total or None
        usage.output_tokens = counts.get("output_tokens")
        usage.special = {
            "cache_write_1h_tokens": counts.get("ephemeral_1h_input_tokens", 0),
            "web_searches": counts.get("web_search_requests", 0),
        }


def _counts_in(reported: JsonObject) -> Counter[str]:
    flat = {**reported, **(reported.get("cache_creation") or {}), **(reported.get("server_tool_use") or {})}
    return Counter({name: number for name, value in flat.items() if (number := count(value))})
