"""Answers in the Responses format."""

from typing import Any

from chat.providers import errors, sse
from chat.providers.decoding import Decoder, PartialCall, as_text, count
from chat.providers.types import ReasoningEnded, TextEnded, Usage
from chat.providers.upstream import Model
from switchboard.core.jsonio import JsonObject

REASONING_FIELDS = ("type", "id", "summary", "content", "encrypted_content")


class ResponseDecoder(Decoder):
    """Text comes from the deltas. All else comes from whole items, whose forms servers agree on."""

    def __init__(self, model: Model, usage: Usage) -> None:
        super().__init__(model, usage)
        # The types of item that have had deltas since the last of that type ended.
        self._streamed: set[str] = set()
        self._has_items = False

    def decode(self, document: Any) -> None:
        if document is sse.DONE:
            self.is_over = True
            return
        match document.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self._streamed.add("message")
                self.tags.feed(as_text(document["delta"]))
            case (
                "response.reasoning_summary_text.delta"
                | "response.reasoning_text.delta"
                | "response.reasoning.delta"
            ):
                self._streamed.add("reasoning")
                self.add_reasoning(as_text(document["delta"]))
            case "response.reasoning_summary_part.added" if document.get("summary_index"):
                self.add_reasoning("\n\n")
            case "response.output_item.done":
                self._has_items = True
                self._item(document["item"])
            case "response.completed" | "response.incomplete" | "response.failed" as kind:
                self._end({"status": kind.removeprefix("response."), **document["response"]})
            case kind if kind == "error" or document.get("error"):
                raise errors.reported(self.model.upstream, document)
            case None if "output" in document:
                self._end(document)

    def _item(self, item: JsonObject) -> None:
        kind = item["type"]
        was_streamed = kind in self._streamed
        self._streamed.discard(kind)
        match kind:
            case "message":
                for piece in () if was_streamed else item["content"]:
                    self.tags.feed(as_text(piece.get("text") or piece.get("refusal") or ""))
                if phase := item.get("phase"):
                    self.flush()
                    self.emit(TextEnded(self.replay({"phase": as_text(phase)})))
            case "reasoning":
                if not was_streamed:
                    pieces = item.get("summary") or item.get("content") or ()
                    self.add_reasoning("\n\n".join(piece["text"] for piece in pieces))
                # With neither, it is only a reference to something that was not stored.
                if item.get("encrypted_content") or item.get("content"):
                    account = self.model.upstream.fingerprint
                    kept = {name: item[name] for name in REASONING_FIELDS if item.get(name)}
                    self.emit(
                        ReasoningEnded(self.replay({"account": account, "item": {"summary": [], **kept}}))
                    )
            case "function_call":
                arguments = as_text(item.get("arguments") or "")
                self.calls.append(
                    PartialCall(str(item.get("call_id") or ""), as_text(item["name"]), [arguments])
                )

    def _end(self, response: JsonObject) -> None:
        self._usage(response.get("usage") or {})
        if response.get("status") in ("failed", "cancelled"):
            raise errors.reported(self.model.upstream, response.get("error") or response["status"])
        for item in () if self._has_items else response.get("output") or ():
            self._item(item)
        self.reason = "stop"
        if response.get("status") == "incomplete":
            is_filtered = (response.get("incomplete_details") or {}).get("reason") == "content_filter"
            self.reason = "content_filter" if is_filtered else "length"
        self.is_over = True

    def _usage(self, reported: JsonObject) -> None:
        usage = self.usage
        counts = count(reported.get("input_tokens")), count(reported.get("output_tokens"))
        # Servers that do not count send zeros.
        if any(counts):
            usage.input_tokens, usage.output_tokens = counts
            details = reported.get("input_tokens_details") or {}
            usage.cache_read_tokens = count(details.get("cached_tokens")) or 0
            usage.cache_write_tokens = count(details.get("cache_write_tokens")) or 0
