"""A Messages request and its answer, passed on whole. Only the model's name and the signatures change."""

from typing import Any

from chat.providers import seals, sse
from chat.providers.anthropic.request import thinking_block
from chat.providers.anthropic.response import MessageDecoder
from chat.providers.types import Batch, Usage, Verbatim
from chat.providers.upstream import Model
from switchboard.core.jsonio import JsonObject, clean

TEXT_FIELDS = {"text_delta": "text", "thinking_delta": "thinking"}


def addressed(model: Model, body: JsonObject) -> JsonObject:
    messages = []
    for message in body["messages"]:
        if not isinstance(blocks := message.get("content"), list):
            messages.append(message)
        elif (own := [each for block in blocks for each in _unsealed(model, block)]) or not blocks:
            messages.append({**message, "content": own})
    return {**body, "model": model.name, "messages": messages}


def _unsealed(model: Model, block: JsonObject) -> list[JsonObject]:
    if block["type"] not in seals.THINKING_BLOCKS:
        return [block]
    return [own for part in seals.opened(block).reasoning if (own := thinking_block(model, part))]


class RelayDecoder(MessageDecoder):
    """Gives each of the provider's events as it is, besides the decoded ones that hooks and meters read."""

    def __init__(self, model: Model, usage: Usage, *, is_streamed: bool) -> None:
        super().__init__(model, usage)
        self._is_streamed = is_streamed
        self._thought: list[str] = []
        self._gathering: tuple[Any, str] = (None, "")
        self._pieces: list[str] = []
        self._opening: JsonObject | None = None

    def decode(self, document: Any) -> None:
        super().decode(document)
        if document is sse.DONE:
            return
        match document.get("type"):
            case "content_block_delta" if field := TEXT_FIELDS.get(document["delta"]["type"]):
                self._gather(document, field)
                return
            case None | "ping" | "message_stop":
                return
            case "message_start":
                # It is no output yet: an overloaded provider sends it, and then its error.
                self._opening = document
                return
        self._release()
        match document["type"]:
            case "content_block_start":
                self._seal(document["content_block"])
            case "content_block_delta" if document["delta"]["type"] == "signature_delta":
                document["delta"]["signature"] = self._signature_for(self._signature or "")
            case "message" | "message_delta":
                for block in document.get("content") or ():
                    self._seal(block)
                ending = document.get("delta", document)
                self.emit(
                    Verbatim(clean({name: ending.get(name) for name in ("stop_reason", "stop_sequence")}))
                )
        self._pass_on(document)

    def take(self) -> Batch:
        self._release()
        return super().take()

    def _gather(self, document: JsonObject, field: str) -> None:
        """The deltas that one read brought for one block travel on as one."""
        if (gathering := (document.get("index"), field)) != self._gathering:
            self._release()
            self._gathering = gathering
        self._pieces.append(document["delta"][field])

    def _release(self) -> None:
        if self._pieces:
            (index, field), text, self._pieces = self._gathering, "".join(self._pieces), []
            if field == "thinking":
                self._thought.append(text)
            delta = {"type": f"{field}_delta", field: text}
            self._pass_on({"type": "content_block_delta", "index": index, "delta": delta})

    def _pass_on(self, document: JsonObject) -> None:
        # A server that ignores `stream` has its answer rebuilt from the decoded events.
        if self._is_streamed == (document["type"] != "message"):
            if self._opening:
                self.emit(Verbatim({"event": self._opening}))
                self._opening = None
            self.emit(Verbatim({"event": document}))

    def _seal(self, block: JsonObject) -> None:
        self._thought = [block.get("thinking", "")]
        if block["type"] == "redacted_thinking":
            block["data"] = seals.signature_of(self.replay(block))
        elif block["type"] == "thinking" and block.get("signature"):
            block["signature"] = self._signature_for(block["signature"])

    def _signature_for(self, signature: str) -> str:
        return seals.signature_of(
            self.replay({"type": "thinking", "signature": signature}), "".join(self._thought)
        )
