"""A call that no model made. Its caller holds a live request, so it waits for approval in memory."""

import asyncio
from collections.abc import Awaitable, Callable

from switchboard.core import db
from tools import ledger, router, schemas
from tools.models import Call, Outcome
from tools.protocol import CallStatus, Decision, Invocation, Output, Tool, ToolError

APPROVAL_SECONDS = 300


async def call_tool(
    tool: Tool, invocation: Invocation, *, caller: str, ask: Callable[[], Awaitable[Decision]]
) -> Output:
    """Checked, approved and recorded as a model's call is. Every failure is a ToolError."""
    declaration = tool.declaration
    schemas.check_arguments(declaration.parameters, invocation.args)
    call = ledger.new_call(invocation.id, invocation.user_id, tool)
    call.caller, call.status = caller, CallStatus.APPROVED
    if declaration.needs_approval:
        grants = await db.read(ledger.grants_for, invocation.user_id, None)
        call.decision = grants.get((declaration.release, declaration.name), "")
        call.status = CallStatus.APPROVED if call.decision else CallStatus.PENDING
    try:
        await db.write(ledger.record, [call])
        if call.status == CallStatus.PENDING:
            await _get_approval(call, ask)
        return await _run(tool, invocation)
    except BaseException:
        db.write(ledger.abandon, [invocation.id])
        raise


async def _get_approval(call: Call, ask: Callable[[], Awaitable[Decision]]) -> None:
    try:
        decision = await asyncio.wait_for(ask(), APPROVAL_SECONDS)
    except TimeoutError:
        raise ToolError("The user did not decide in time, so the call did not run.") from None
    # There is no chat for a decision to last through.
    await db.write(ledger.decide, call, Decision.ONCE if decision == Decision.CHAT else decision)
    if decision == Decision.DENY:
        raise ToolError(ledger.DENIED)


async def _run(tool: Tool, invocation: Invocation) -> Output:
    await db.write(ledger.start, invocation.id, tool.declaration.release)
    result = await router.run(tool, invocation)
    await db.write(ledger.finish, invocation.id, result.outcome, result.duration_ms)
    if result.outcome == Outcome.ERROR:
        raise ToolError(result.output.text)
    return result.output
