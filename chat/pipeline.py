"""The one way to a model, for the page, REST and /v1 alike."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace

from chat.models import UsageRecord
from chat.providers import actions, errors, kinds, prices
from chat.providers.types import Batch, Event, Prompt, Usage, Verbatim, WireRequest
from chat.providers.upstream import Model
from chat.screening import incoming, outgoing
from extensions import hooks
from switchboard.accounts.auth import Caller
from switchboard.core import db


class Generation:
    """One request to a model. Iterate over it for events, or over `batches` to handle a read at a time."""

    def __init__(self, model: Model, batches: AsyncGenerator[Batch], usage: Usage) -> None:
        # The one that answers, which a hook may have chosen.
        self.model = model
        self.batches = batches
        self.usage = usage
        self._left: Batch = []

    def __aiter__(self) -> "Generation":
        return self

    async def __anext__(self) -> Event:
        while True:
            while not self._left:
                self._left = (await anext(self.batches))[::-1]
            if not isinstance(event := self._left.pop(), Verbatim):
                return event


@asynccontextmanager
async def generate(
    caller: Caller, model: Model, request: Prompt | WireRequest, chat: outgoing.StoredChat | None = None
) -> AsyncIterator[Generation]:
    """However the block ends, the provider's request is closed, and the usage is final and recorded."""
    on_send, on_received = await hooks.chains_for(caller.user_id, hooks.SEND, hooks.RECEIVED)
    if isinstance(request, Prompt):
        model, request = await outgoing.screen_prompt(on_send, model, request, chat)
    else:
        if caller.hook_of:
            # A hook that asks a model would otherwise be called on its own question, without end.
            on_send, on_received = on_send.without(caller.hook_of), on_received.without(caller.hook_of)
        incoming.check_screenable(on_received, request)
        model = await outgoing.screen_wire(on_send, model, request)
    adapter = await kinds.adapter_for(model.upstream.kind)
    price = await prices.price_for(model)
    usage = Usage()
    if isinstance(request, Prompt):
        batches = _with_tools_if_possible(adapter, model, request, usage)
    elif request.kind == model.upstream.kind:
        batches = adapter.relay(model, request.body, usage)
    else:
        batches = adapter.ask(model, request.as_prompt(), usage)
    if on_received:
        batches = incoming.Reply(on_received, model.id, chat, usage).screened(batches)
    try:
        async with aclosing(batches):
            yield Generation(model, batches, usage)
    finally:
        if price and usage.cost is None:
            usage.cost = price.of(usage)
        db.write(_record, caller, model.id, replace(usage))


async def _with_tools_if_possible(
    adapter: kinds.Adapter, model: Model, prompt: Prompt, usage: Usage
) -> AsyncGenerator[Batch]:
    """Model lists seldom say which models lack tools, and a chat with one of those must still work."""
    has_output = False
    try:
        async with aclosing(adapter.ask(model, prompt, usage)) as batches:
            async for batch in batches:
                has_output = has_output or bool(batch)
                yield batch
    except errors.ToolsUnsupported:
        if has_output or not prompt.tools:
            raise
        async with aclosing(adapter.ask(model, replace(prompt, tools=()), usage)) as batches:
            async for batch in batches:
                yield batch
        await db.write(actions.stop_offering_tools, model)


def _record(caller: Caller, model_id: str, usage: Usage) -> None:
    UsageRecord.objects.create(
        user_id=caller.user_id,
        token_id=caller.token_id,
        model=model_id,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cost=usage.cost,
    )
