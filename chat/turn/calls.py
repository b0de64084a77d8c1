"""Takes a model's tool calls through checking, approval and running, keeping message and ledger in step."""

import asyncio
from functools import partial
from uuid import uuid4

from chat.parts import ToolCall
from chat.providers.types import ToolRequested
from chat.turn.draft import Draft
from chat.turn.errors import LeaseLost
from chat.turn.origin import Origin
from tools import ledger, router, schemas
from tools.models import Call, Outcome
from tools.protocol import CallStatus, Invocation, Tool, ToolError

UNAVAILABLE = "This tool is no longer available: its tab has closed, or it was changed or switched off."


class Calls:
    def __init__(self, draft: Draft, toolbox: router.Toolbox, origin: Origin) -> None:
        self._draft = draft
        self._toolbox = toolbox
        self._origin = origin

    async def admit(self, request: ToolRequested, round_number: int) -> None:
        """Add a call to the answer: failed if it cannot run, pending if the user must be asked."""
        call = ToolCall(
            id=str(uuid4()),
            wire_id=request.wire_id,
            name=request.name,
            arguments=request.arguments,
            replay=request.replay,
            round=round_number,
        )
        tool = None
        try:
            tool = self._toolbox.named(call.name)
            call.tool, call.extension = tool.declaration.name, tool.declaration.extension
            call.location = tool.location
            await schemas.check_arguments(tool.declaration.parameters, schemas.read_arguments(call.arguments))
        except ToolError as error:
            call.settle(str(error), is_error=True)
        else:
            call.decision = self._toolbox.standing_decision(tool)
            call.always_asks = self._toolbox.rules.always_asks(tool.declaration)
            if call.decision or not self._toolbox.rules.asks(tool.declaration):
                call.status = CallStatus.APPROVED
        self._draft.add_call(call, self._record_of(call, tool) if tool else None)

    async def run_approved(self) -> None:
        """Together if all are read-only, otherwise in the order that the model gave."""
        calls = self._draft.answer.calls(CallStatus.APPROVED)
        tools = [self._toolbox.declared_as(call.extension, call.tool) for call in calls]
        runs = list(zip(calls, tools, strict=True))
        if not runs:
            await self._draft.save(lambda: None)
        elif all(tool and tool.declaration.read_only for tool in tools):
            try:
                async with asyncio.TaskGroup() as group:
                    for call, tool in runs:
                        group.create_task(self._run(call, tool))
            except* LeaseLost:
                raise LeaseLost from None
        else:
            for call, tool in runs:
                await self._run(call, tool)

    async def _run(self, call: ToolCall, tool: Tool | None) -> None:
        outcome = Outcome.NOT_RUN
        if tool and await self._claim(call, tool):
            outcome = await self._invoke(call, tool)
        else:
            call.settle(UNAVAILABLE, is_error=True)
        result = self._toolbox.rules.for_audit(call.result or "")
        await self._draft.save(partial(ledger.finish, call.id, outcome, call.duration_ms, result))

    async def _claim(self, call: ToolCall, tool: Tool) -> bool:
        call.status = CallStatus.RUNNING
        return await self._draft.save(partial(ledger.start, call.id, tool.declaration.release))

    async def _invoke(self, call: ToolCall, tool: Tool) -> Outcome:
        args = schemas.read_arguments(call.arguments)
        report = partial(self._draft.announce_progress, call)
        caller, connection = self._origin.caller, self._origin.connection
        invocation = Invocation(call.id, args, caller.user_id, connection, report, caller.token_id)
        result = await router.run(tool, invocation)
        output = result.output
        call.settle(output.text, is_error=result.outcome == Outcome.ERROR)
        call.images, call.sources, call.app = output.images, output.sources, output.app
        call.duration_ms = result.duration_ms
        return result.outcome

    def _record_of(self, call: ToolCall, tool: Tool) -> Call:
        record = ledger.new_call(call.id, self._origin.caller.user_id, tool)
        record.conversation_id, record.message_id = self._draft.answer.conversation_id, self._draft.answer.pk
        record.arguments = self._toolbox.rules.for_audit(call.arguments)
        record.status, record.decision = call.status, call.decision or ""
        record.outcome = Outcome.NOT_RUN if call.is_error else ""
        return record
