"""One turn: ask the model, run what it calls, and ask again, until it answers or needs the user."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from typing import assert_never

from django.db import InterfaceError, OperationalError

from chat import pipeline, titles
from chat.files.prompts import with_files_opened
from chat.models import Conversation, Message, Role, Status
from chat.parts import Reasoning, Text
from chat.providers import kinds
from chat.providers.parameters import options_of
from chat.providers.types import (
    Entry,
    Event,
    Finished,
    Prompt,
    ReasoningDelta,
    ReasoningEnded,
    TextDelta,
    TextEnded,
    ToolRequested,
    Usage,
)
from chat.providers.upstream import Model
from chat.turn.calls import Calls
from chat.turn.draft import Draft
from chat.turn.errors import CallLimit, Interrupted, LeaseLost, RoundLimit
from chat.turn.events import Announcer
from chat.turn.history import CONTINUE, entries_of, history_up_to, revision_of
from chat.turn.origin import Origin
from chat.turn.routing import WatchedChat, model_for
from extensions.registry import tools_for
from switchboard.core import db
from switchboard.core.errors import SwitchboardError
from tools import ledger, rules
from tools.protocol import CallStatus, Tool
from tools.router import Toolbox

logger = logging.getLogger(__name__)

MAX_ROUNDS = 25
# Each call saves the whole answer twice, and a model that loops can make thousands.
MAX_CALLS_PER_ROUND = 100

Ending = tuple[Status, SwitchboardError | None]
STOPPED: Ending = (Status.STOPPED, None)


class Turn:
    def __init__(
        self, origin: Origin, conversation: Conversation, question: Message, answer: Message
    ) -> None:
        self._origin = origin
        self.user_id = origin.caller.user_id
        self._conversation = conversation
        self._question = question
        self._announcer = Announcer(self.user_id, answer.pk)
        self.draft = Draft(answer, self._announcer)
        self._cut_short: Ending | None = None
        # A task apart from `run`, so that stopping it cannot cancel the write that records the ending.
        self._work = asyncio.create_task(self._answer())

    def stop(self, ending: Ending = STOPPED) -> None:
        if not self._cut_short:
            self._cut_short = ending
            self._work.cancel()

    def interrupt(self) -> None:
        self.stop((Status.INTERRUPTED, Interrupted()))

    async def run(self) -> None:
        with suppress(LeaseLost):
            status, error = await self._ending()
            await self._release(status, error)
            if status == Status.COMPLETE:
                await titles.write_if_wanted(
                    self._origin.caller, self._conversation, self._question, self.draft.answer
                )

    async def _ending(self) -> Ending:
        try:
            return await self._work, None
        except asyncio.CancelledError, LeaseLost:
            return self._cut_short or STOPPED
        except SwitchboardError as error:
            return Status.FAILED, error
        except Exception:
            logger.exception("The turn of answer %s failed", self.draft.answer.pk)
            return Status.FAILED, SwitchboardError()

    async def _release(self, status: Status, error: SwitchboardError | None) -> None:
        while True:
            try:
                return await self._announcer.state(await self.draft.release(status, error))
            except (InterfaceError, OperationalError) as failure:
                # The end of the answer is nowhere but here, so hold it until the database is back.
                logger.warning("Answer %s is not saved yet: %s", self.draft.answer.pk, failure)
                await asyncio.sleep(1)

    async def _answer(self) -> Status:
        draft = self.draft
        history = await history_up_to(self._question, self.user_id)
        history += await revision_of(draft.answer)
        model = await model_for(self.user_id, draft.answer)
        history = await with_files_opened(history, self.user_id, has_vision=model.sees_images)
        tools = await tools_for(self.user_id, self._origin.connection) if model.calls_tools else []
        if model.calls_tools:
            tools += await kinds.traits_of(model.upstream.kind).tools(model.upstream, self.user_id)
        tools = [tool for tool in tools if self._conversation.allows(tool.declaration)]
        tools = [tool for tool in tools if not model.persona or model.persona.allows(tool.declaration)]
        options = replace(options_of(self._conversation.parameters), cache_key=str(self._conversation.pk))
        toolbox = Toolbox(tools, {}, await rules.current())
        calls = Calls(draft, toolbox, self._origin)
        while True:
            if draft.round:
                await calls.run_approved()
            if draft.round >= MAX_ROUNDS:
                raise RoundLimit(MAX_ROUNDS)
            entries = [*history, *entries_of(Role.ASSISTANT, draft.parts())]
            if draft.is_continuing:
                entries.append(Entry("user", [Text(text=CONTINUE)]))
            requests = await self._ask(
                model, Prompt(self._conversation.system_prompt, entries, toolbox.specs, options)
            )
            if not requests:
                return Status.COMPLETE
            if len(requests) > MAX_CALLS_PER_ROUND:
                raise CallLimit(MAX_CALLS_PER_ROUND)
            # A hook may have routed the turn.
            model = await model_for(self.user_id, draft.answer)
            # Read now, since a rule or an approval may have changed while the model wrote.
            toolbox = Toolbox(tools, await self._grants(tools), await rules.current())
            calls = Calls(draft, toolbox, self._origin)
            for request in requests:
                await calls.admit(request, draft.round - 1)
                # Each check can take some milliseconds.
                await asyncio.sleep(0)
            if draft.answer.calls(CallStatus.PENDING):
                return Status.AWAITING_APPROVAL

    async def _grants(self, tools: list[Tool]) -> ledger.Grants:
        if not any(tool.declaration.needs_approval for tool in tools):
            return {}
        return await db.read(ledger.grants_for, self.user_id, self._conversation.pk)

    async def _ask(self, model: Model, prompt: Prompt) -> list[ToolRequested]:
        """Stream one round into the draft. Its calls count only if the round arrives whole."""
        requests: list[ToolRequested] = []
        generation, chat = None, WatchedChat(self.draft, self._question)
        try:
            async with pipeline.generate(self._origin.caller, model, prompt, chat) as generation:
                async for event in generation:
                    await self._take(event, requests)
        finally:
            self.draft.end_round(generation.usage if generation else Usage())
        return requests

    async def _take(self, event: Event, requests: list[ToolRequested]) -> None:
        match event:
            case TextDelta():
                await self.draft.write(Text, event.text)
            case TextEnded():
                self.draft.seal_text(event.replay)
            case ReasoningDelta():
                await self.draft.write(Reasoning, event.text)
            case ReasoningEnded():
                await self.draft.seal_reasoning(event.replay)
            case ToolRequested():
                requests.append(event)
            case Finished():
                self.draft.answer.finish_reason = "" if event.reason == "tool_calls" else event.reason
            case _:
                assert_never(event)
