"""The one way to a model, for the page, REST and /v1 alike: hooks, routing, budgets and metering."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from chat.providers import actions, catalog, errors, kinds, relayed, sizes, window
from chat.providers.failover import BRIEF, Failover, Patience
from chat.providers.parameters import with_persona
from chat.providers.types import Batch, Event, Image, Prompt, Usage, Verbatim, WireRequest
from chat.providers.upstream import Model, Persona
from chat.screening import incoming, outgoing, wires
from chat.usage.meter import Meter
from extensions import hooks
from switchboard.accounts.auth import Caller
from switchboard.core import bulk, db
from switchboard.core.jsonio import JsonObject

Request = Prompt | WireRequest


class Chat(outgoing.StoredChat, Protocol):
    """A stored chat, whose user is watching."""

    async def count_down(self, seconds: int, error: errors.ProviderError) -> None: ...

    def sending(self, asked: Model, model: Model, fitted: window.Fitted) -> None:
        """Told before each attempt who gets the request, and what is left out of it."""


class Generation:
    """One request to a model. Iterate over it for events, or over `batches` to handle a read at a time."""

    def __init__(self, caller: Caller, model: Model, request: Request, chat: Chat | None) -> None:
        # The one that answers, which a hook or a fallback may have chosen. Final once output has come.
        self.model = self._asked = model
        self._caller, self._request, self._chat = caller, request, chat
        self._meter = Meter(caller, model.id)
        self.usage = self._meter.usage
        self._left: Batch = []
        # The request as the hooks have passed it for each model.
        self._screened: dict[str, Request] = {}

    def __aiter__(self) -> Generation:
        return self

    async def __anext__(self) -> Event:
        while True:
            while not self._left:
                self._left = (await anext(self.batches))[::-1]
            if not isinstance(event := self._left.pop(), Verbatim):
                return event

    async def prepare(self) -> None:
        caller = self._caller
        self._on_send, on_received = await hooks.chains_for(caller.user_id, hooks.SEND, hooks.RECEIVED)
        if not isinstance(self._request, Prompt):
            if caller.hook_of:
                # A hook that asks a model would otherwise be called on its own question, without end.
                self._on_send = self._on_send.without(caller.hook_of)
                on_received = on_received.without(caller.hook_of)
            incoming.check_screenable(on_received, self._request)
        if persona := self.model.persona:
            self._request = await bulk.run(self._request.is_long, _under, persona, self._request)
        self.model = self._asked = await self._screen(self.model, may_route=True)
        self.batches = self._metered()
        if on_received:
            reply = incoming.Reply(on_received, lambda: self.model.id, self._chat, self.usage)
            self.batches = reply.screened(self.batches)

    async def _screen(self, model: Model, *, may_route: bool) -> Model:
        request = self._request
        if isinstance(request, Prompt):
            model, request = await outgoing.screen_prompt(
                self._on_send, model, request, self._chat, may_route
            )
        elif self._on_send:
            model, request = await wires.screen_wire(self._on_send, model, request, may_route)
        self._screened[model.id] = request
        return model

    async def _metered(self) -> AsyncGenerator[Batch]:
        chain = await catalog.chain_for(self._caller.user_id, self._asked)
        patience = Patience.watched(self._chat.count_down) if self._chat else BRIEF
        with self._meter:
            async with aclosing(Failover(chain, self._attempt, patience).pieces()) as batches:
                async for batch in batches:
                    yield batch

    async def _attempt(self, model: Model) -> AsyncGenerator[Batch]:
        """With one key. It asks again only where the provider's refusal shows how to mend the request."""
        if model.id not in self._screened:
            # A hook may judge a text by where it goes, so a fallback must pass too.
            await self._screen(model, may_route=False)
        request = await bulk.run(self._request.is_long, _checked, model, self._screened[model.id])
        fitted = None
        if self._chat and isinstance(request, Prompt):
            fitted = await bulk.run(request.is_long, window.fit, model, request)
        lacks_tools = False
        while True:
            sent = fitted.prompt if fitted else request
            if lacks_tools and isinstance(sent, Prompt):
                sent = replace(sent, tools=())
            has_output = False
            try:
                async with aclosing(await self._begin(model, sent, fitted)) as batches:
                    async for batch in batches:
                        has_output = has_output or bool(batch)
                        self._meter.note_output(sizes.output_bytes(batch))
                        yield batch
                break
            except (errors.ProviderError, errors.Unsupported) as error:
                self._meter.is_running = has_output or _may_be_charged(error)
                if has_output or not isinstance(self._request, Prompt) or not isinstance(request, Prompt):
                    raise
                # Model lists seldom say which models lack tools, and a chat with one must still work.
                if isinstance(error, errors.ToolsUnsupported) and request.tools and not lacks_tools:
                    lacks_tools = True
                elif not (isinstance(error, errors.TooLong) and fitted) or not (
                    fitted := window.shrink(model, request, fitted)
                ):
                    raise
        # This holds for everyone, so the words must be the provider's own, and not quoted from the request.
        if lacks_tools and not errors.NO_TOOLS.search(repr(request)):
            await db.write(actions.stop_offering_tools, model)

    async def _begin(
        self, model: Model, sent: Request, fitted: window.Fitted | None
    ) -> AsyncGenerator[Batch]:
        adapter = await kinds.adapter_for(model.upstream.kind)
        if not isinstance(sent, Prompt):
            await check_other_models(self._caller, model, sent.body)
        await self._meter.begin(model, partial(sizes.size_of, sent))
        self.model = model
        if self._chat and fitted:
            self._chat.sending(self._asked, model, fitted)
        if isinstance(sent, Prompt):
            return adapter.ask(model, sent, self.usage)
        return adapter.relay(model, sent.body, self.usage)


@asynccontextmanager
async def generate(
    caller: Caller, model: Model, request: Request, chat: Chat | None = None
) -> AsyncIterator[Generation]:
    """However the block ends, the provider's request is closed, and the usage is final and recorded."""
    generation = Generation(caller, model, request, chat)
    await generation.prepare()
    async with aclosing(generation.batches):
        yield generation


async def call[T](
    caller: Caller, model: Model, size: sizes.Size, ask: Callable[[Model, Usage], Awaitable[T]]
) -> T:
    """A request that is not a chat, such as for embeddings. No other model could stand in for it."""
    meter = Meter(caller, model.id)

    async def attempt(keyed: Model) -> AsyncGenerator[list[T]]:
        await meter.begin(keyed, lambda: size)
        try:
            answer = await ask(keyed, meter.usage)
        except errors.ProviderError as error:
            meter.is_running = _may_be_charged(error)
            raise
        yield [answer]

    with meter:
        ((answer,),) = [piece async for piece in Failover([model], attempt, BRIEF).pieces()]
    return answer


async def screen_inputs(caller: Caller, model: Model, inputs: list[Any]) -> list[Any]:
    """What the hooks make of the texts that a `call` will send."""
    (on_send,) = await hooks.chains_for(caller.user_id, hooks.SEND)
    chain = on_send.without(caller.hook_of) if caller.hook_of else on_send
    return await wires.screen_inputs(chain, model, inputs)


async def check_other_models(caller: Caller, model: Model, body: JsonObject) -> None:
    """A request that the provider gets whole may name only models that its user could ask."""
    for names in relayed.other_models(body).values():
        for name in set(names):
            await catalog.resolve(caller.user_id, f"{model.upstream.name}/{name}", for_embeddings=True)


def _as_prompt(request: Request) -> Prompt:
    return request if isinstance(request, Prompt) else request.as_prompt()


def _under(persona: Persona, request: Request) -> Prompt:
    # A translation leaves out a default such as a temperature of 1, but the client has still chosen it.
    given = {} if isinstance(request, Prompt) else request.body
    unset = {name: value for name, value in persona.parameters.items() if given.get(name) is None}
    return with_persona(_as_prompt(request), replace(persona, parameters=unset))


def _checked(model: Model, request: Request) -> Request:
    """In a form that this model's kind takes, and with nothing that the model is known to lack."""
    if not isinstance(request, Prompt) and request.kind == model.upstream.kind:
        if model.sees_images is False and sizes.size_of(request).images:
            raise errors.CannotSeeImages(model)
        return request
    prompt = _as_prompt(request)
    parts = (part for entry in prompt.entries for part in entry.parts)
    if model.sees_images is False and any(isinstance(part, Image) for part in parts):
        raise errors.CannotSeeImages(model)
    if (effort := prompt.options.effort) and model.efforts is not None and effort not in model.efforts:
        raise errors.UnsupportedEffort(model, effort)
    return prompt


def _may_be_charged(error: Exception) -> bool:
    """The provider took the request and then fell silent, where otherwise it has turned it down."""
    return isinstance(error, errors.CutOff | errors.TimedOut) and not error.upstream_status
