"""Answers in the Chat Completions format, as compatible servers really send them."""

from decimal import Decimal
from typing import Any

from chat.providers import errors, sse
from chat.providers.decoding import Decoder, PartialCall, as_text, count
from chat.providers.types import FinishReason, ReasoningEnded, Usage, Verbatim
from chat.providers.upstream import Model
from switchboard.core.jsonio import JsonObject, clean, dumps

REASONS: dict[str, FinishReason] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "content_filter",
}
FAILURES = ("error", "insufficient_system_resource")
MAX_COST = 1_000_000

DECODED_IN_DELTA = {"role", "content", "reasoning", "reasoning_content", "tool_calls"}
DECODED_IN_CHUNK = {"id", "object", "created", "model", "choices", "obfuscation"}


class CompletionDecoder(Decoder):
    def __init__(self, model: Model, usage: Usage) -> None:
        super().__init__(model, usage)
        self._by_index: dict[Any, PartialCall] = {}
        self._by_id: dict[str, PartialCall] = {}
        self._latest: PartialCall | None = None
        self._opaque: JsonObject = {}

    def decode(self, document: Any) -> None:
        if document is sse.DONE:
            self.is_over = True
            return
        if isinstance(document, list) or document.get("error") or document.get("object") == "error":
            raise errors.reported(self.model.upstream, document)
        for choice in document.get("choices") or ():
            self._choice(choice)
        if usage := document.get("usage") or ("x_groq" in document and document["x_groq"].get("usage")):
            self._usage(usage)

    def finish(self, reason: FinishReason) -> None:
        if self._opaque:
            self.emit(ReasoningEnded(self.replay(self._opaque)))
        super().finish(reason)

    def _choice(self, choice: JsonObject) -> None:
        if delta := choice.get("delta"):
            self._delta(delta)
        elif "delta" not in choice and (message := choice.get("message")):
            # A whole answer, whose calls need no index to be told apart.
            calls = [{**call, "index": index} for index, call in enumerate(message.get("tool_calls") or ())]
            self._delta({**message, "tool_calls": calls})
            self.reason = "stop"
        if reason := choice.get("finish_reason"):
            if reason in FAILURES:
                raise errors.reported(self.model.upstream, choice.get("error") or reason)
            self.reason = REASONS.get(reason.lower(), self.reason or "stop")

    def _delta(self, delta: JsonObject) -> None:
        content = delta.get("content")
        if content is None or len(delta) > 1:
            self._besides_text(delta)
        if type(content) is str:
            self.tags.feed(content)
        elif content:
            self._content_list(content)

    def _besides_text(self, delta: JsonObject) -> None:
        if reasoning := delta.get("reasoning_content"):
            self._opaque["reasoning_content"] = True
        if reasoning := reasoning or delta.get("reasoning"):
            self.add_reasoning(as_text(reasoning))
        for fragment in delta.get("tool_calls") or ():
            self._fragment(fragment)
        if (extra := delta.get("extra_content")) and self._latest:
            self._latest.opaque["extra_content"] = extra
        self._remainder(delta)

    def _remainder(self, delta: JsonObject) -> None:
        if refusal := delta.get("refusal"):
            self.tags.feed(as_text(refusal))
        if (extra := delta.get("extra_content")) and not self._latest:
            self._opaque["extra_content"] = extra
        for detail in delta.get("reasoning_details") or ():
            _join_detail(self._opaque.setdefault("reasoning_details", []), detail)

    def _content_list(self, pieces: list[JsonObject]) -> None:
        for piece in pieces:
            if piece["type"] == "thinking":
                self.add_reasoning("".join(inner.get("text", "") for inner in piece["thinking"]))
            elif piece["type"] == "text":
                self.tags.feed(as_text(piece["text"]))

    def _fragment(self, fragment: JsonObject) -> None:
        function = fragment.get("function") or {}
        wire_id, name = str(fragment.get("id") or ""), as_text(function.get("name") or "")
        call = self._call_for(fragment.get("index"), wire_id, name, bool(function.get("arguments")))
        call.wire_id = call.wire_id or wire_id
        self._by_id[wire_id] = self._by_index[fragment.get("index")] = self._latest = call
        if name != call.name:
            # Some servers repeat the name in every fragment, and some split it.
            call.name += name
        if (arguments := function.get("arguments")) is not None:
            call.fragments.append(arguments if isinstance(arguments, str) else dumps(clean(arguments)))
        if extra := fragment.get("extra_content"):
            call.opaque["extra_content"] = extra

    def _call_for(self, index: int | None, wire_id: str, name: str, has_arguments: bool) -> PartialCall:
        """Servers omit the index, give all calls the same index or id, or a new id to each fragment."""
        call = self._latest if index is None else self._by_index.get(index)
        if call and wire_id and call.wire_id not in ("", wire_id):
            call = self._by_id.get(wire_id, None if name else call)
        elif call and name and call.name and _is_whole(call):
            # The name again, with nothing else that is new, is only a repeat.
            if has_arguments or (index is None and not wire_id):
                call = None
        elif not call and not (name or wire_id):
            call = self._latest
        if not call:
            self.calls.append(call := PartialCall())
        return call

    def _usage(self, reported: JsonObject) -> None:
        usage = self.usage
        prompt, completion = count(reported.get("prompt_tokens")), count(reported.get("completion_tokens"))
        if not (prompt or completion):
            # Servers that do not count send zeros.
            return
        if prompt is not None and completion is not None:
            # Gemini counts its thinking only in the total.
            completion = max(completion, (count(reported.get("total_tokens")) or 0) - prompt)
        usage.input_tokens, usage.output_tokens = prompt, completion
        details = reported.get("prompt_tokens_details") or {}
        cached = details.get("cached_tokens") or reported.get("prompt_cache_hit_tokens")
        usage.cache_read_tokens = count(cached) or 0
        usage.cache_write_tokens = count(details.get("cache_write_tokens")) or 0
        written = reported.get("completion_tokens_details") or {}
        usage.special = {
            "input_audio_tokens": count(details.get("audio_tokens")) or 0,
            "output_audio_tokens": count(written.get("audio_tokens")) or 0,
        }
        if type(cost := reported.get("cost")) in (int, float) and 0 <= reported["cost"] < MAX_COST:
            usage.cost = Decimal(str(cost))


class RelayDecoder(CompletionDecoder):
    """Also passes on what a client of the same format may have asked for: more choices, logprobs, audio."""

    def __init__(self, model: Model, usage: Usage) -> None:
        super().__init__(model, usage)
        self._last: JsonObject = {}
        self._last_with_choices: JsonObject = {}

    def decode(self, document: Any) -> None:
        super().decode(document)
        if document is not sse.DONE:
            self._last = document
            if document.get("choices"):
                self._last_with_choices = document

    def finish(self, reason: FinishReason) -> None:
        chunk = self._last_with_choices | self._last
        if fields := {name: value for name, value in chunk.items() if name not in DECODED_IN_CHUNK}:
            self.emit(Verbatim(clean(fields)))
        super().finish(reason)

    def _choice(self, choice: JsonObject) -> None:
        if choice.get("index"):
            delta = choice.get("delta") or choice.get("message") or {}
            self._pass_on({name: value for name, value in choice.items() if name != "message"}, delta)
            return
        super()._choice(choice)
        if logprobs := choice.get("logprobs"):
            self._pass_on({"index": 0, "logprobs": logprobs}, {})

    def _fragment(self, fragment: JsonObject) -> None:
        """A call to a custom tool has free text where a function has its arguments."""
        if custom := fragment.get("custom"):
            fragment = {
                **fragment,
                "function": {"name": custom.get("name"), "arguments": custom.get("input")},
            }
        super()._fragment(fragment)
        if custom and self._latest:
            self._latest.opaque["type"] = "custom"

    def _remainder(self, delta: JsonObject) -> None:
        if rest := {name: value for name, value in delta.items() if value and name not in DECODED_IN_DELTA}:
            self._pass_on({"index": 0}, rest)

    def _pass_on(self, choice: JsonObject, delta: JsonObject) -> None:
        self.emit(Verbatim(clean({"choices": [{"finish_reason": None, **choice, "delta": delta}]})))


def _is_whole(call: PartialCall) -> bool:
    if not (call.fragments and call.fragments[-1].rstrip().endswith("}")):
        return False
    try:
        sse.loads("".join(call.fragments).encode(errors="replace"))
    except ValueError:
        return False
    return True


def _join_detail(details: list[JsonObject], detail: JsonObject) -> None:
    """OpenRouter streams each reasoning block in pieces, and wants it back whole."""
    field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
    last = details[-1] if details else {}
    if field and all(last.get(name) == detail.get(name) for name in ("type", "index")):
        text = (last.get(field) or "") + (detail.get(field) or "")
        last |= {name: value for name, value in detail.items() if value} | {field: text}
    else:
        details.append(dict(detail))
