"""Takes a model's reply through the hooks on `chat.message.received`."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from django.utils.translation import gettext as _

from chat.providers.types import (
    Batch,
    ReasoningDelta,
    ReasoningEnded,
    TextDelta,
    TextEnded,
    ToolRequested,
    Usage,
    Verbatim,
    WireRequest,
)
from chat.screening.outgoing import StoredChat
from extensions.hooks import Chain
from switchboard.core.errors import Invalid
from switchboard.core.jsonio import JsonObject

# Any other field beside the choices could quote the answer.
HARMLESS_FIELDS = ("usage", "system_fingerprint", "service_tier", "stop_reason", "stop_sequence")
# Anthropic runs these itself, and their results are no text of the answer.
PROVIDERS_TOOLS = ("web_search", "web_fetch", "code_execution", "tool_search", "mcp_toolset")


def check_screenable(chain: Chain, request: WireRequest) -> None:
    if not chain.guards:
        return
    body = request.body
    other_forms = {"n": body.get("n") not in (None, 1), **{n: body.get(n) for n in ("logprobs", "audio")}}
    if request.kind == "anthropic" and isinstance(tools := body.get("tools"), list):
        types = (str(tool.get("type")) for tool in tools if isinstance(tool, dict))
        other_forms["tools"] = body.get("mcp_servers") or any(
            each.startswith(PROVIDERS_TOOLS) for each in types
        )
    if name := next((name for name, is_wanted in other_forms.items() if is_wanted), None):
        raise Invalid(
            _("{name}: An extension checks every answer on this server, and cannot check this form.").format(
                name=name
            )
        )


class Reply:
    """All that one request brought, with its text in one piece."""

    def __init__(
        self, chain: Chain, model_id: Callable[[], str], chat: StoredChat | None, usage: Usage
    ) -> None:
        self._chain, self._model_id, self._usage = chain, model_id, usage
        self._about = {
            "role": "assistant",
            "conversation_id": str(chat.conversation_id) if chat else None,
        }
        self._events: Batch = []

    async def screened(self, batches: AsyncGenerator[Batch]) -> AsyncGenerator[Batch]:
        """Behind a blocking hook nothing leaves here early, so a stop or a crash has nothing to show."""
        async with aclosing(batches):
            async for batch in batches:
                self._events += batch
                yield [] if self._chain.guards else batch
        if self._chain.guards:
            yield await self._passed()
        else:
            self._chain.notify(self._answer())

    async def _passed(self) -> Batch:
        reasoning = await self._reasoning()
        text = (await self._chain.run(self._answer()))["content"]
        ending: Batch = []
        rest: Batch = []
        for event in self._events:
            if isinstance(event, Verbatim):
                rest.append(Verbatim({n: event.fields[n] for n in HARMLESS_FIELDS if n in event.fields}))
            elif isinstance(event, TextEnded):
                # The answer's messages have become one.
                ending = [event]
            elif not isinstance(event, TextDelta | ReasoningDelta | ReasoningEnded):
                rest.append(event)
        return [*reasoning, *([TextDelta(text), *ending] if text else []), *rest]

    async def _reasoning(self) -> Batch:
        events = [each for each in self._events if isinstance(each, ReasoningDelta | ReasoningEnded)]
        if written := "".join(each.text for each in events if isinstance(each, ReasoningDelta)):
            passed = await self._chain.guard(self._event("reasoning", written, []))
            if passed.editors:
                # The provider's seals would no longer fit it.
                return [ReasoningDelta(passed.data["content"])]
        return list(events)

    def _answer(self) -> JsonObject:
        pieces: list[str] = []
        calls = []
        ends = set()
        for event in self._events:
            match event:
                case TextDelta(text) | Verbatim({"choices": [{"delta": {"refusal": str(text)}}]}):
                    pieces.append(text)
                case TextEnded():
                    ends.add(len(pieces))
                case ToolRequested():
                    calls.append({"name": event.name, "arguments": event.arguments})
        whole = "".join(f"\n\n{piece}" if n and n in ends else piece for n, piece in enumerate(pieces))
        return self._event("text", whole, calls)

    def _event(self, kind: str, content: str, calls: list[JsonObject]) -> JsonObject:
        usage = {"input_tokens": self._usage.input_tokens, "output_tokens": self._usage.output_tokens}
        about = {**self._about, "model": self._model_id()}
        return {**about, "type": kind, "content": content, "tool_calls": calls, "usage": usage}
