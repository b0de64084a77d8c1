"""A call that no model made. Its caller holds a live request, so it waits for approval in memory."""

import asyncio
from collections.abc import Awaitable, Callable
from uuid import UUID

from switchboard.core import db, jsonio
from switchboard.core.background import spawn
from tools import ledger, router, rules, schemas
from tools.models import Call, Outcome
from tools.protocol import CallStatus, Decision, Invocation, Output, Tool, ToolError

APPROVAL_SECONDS = 300

# Takes what the prompt shows.
Ask = Callable[[jsonio.JsonObject], Awaitable[Decision]]


async def call_tool(
    tool: Tool, invocation: Invocation, *, caller: str, ask: Ask, token_id: UUID | None = None
) -> Output:
    """Checked, approved and recorded as a model's call is. Every failure is a ToolError."""
    declaration, current = tool.declaration, await rules.current()
    _refuse_if_forbidden(tool, current)
    await schemas.check_arguments(declaration.parameters, invocation.args)
    call = ledger.new_call(invocation.id, invocation.user_id, tool)
    call.caller, call.token_id, call.status = caller, token_id, CallStatus.APPROVED
    call.arguments = current.for_audit(jsonio.dumps(invocation.args))
    always_asks = current.always_asks(declaration)
    if current.asks(declaration):
        grants = {} if always_asks else await db.read(ledger.grants_for, invocation.user_id, None)
        call.decision = grants.get((declaration.release, declaration.name), "")
        call.status = CallStatus.APPROVED if call.decision else CallStatus.PENDING
    try:
        await db.write(ledger.record, [call])
        if call.status == CallStatus.PENDING:
            prompt = {name: getattr(call, name) for name in ("caller", "extension", "tool", "location")}
            await _get_approval(
                call,
                ask({**prompt, "callId": invocation.id, "args": invocation.args, "always_asks": always_asks}),
            )
        return await _run(tool, invocation)
    except BaseException:
        spawn(db.write_surely(ledger.abandon, [invocation.id]))
        raise


def _refuse_if_forbidden(tool: Tool, current: rules.Rules) -> None:
    if current.forbids(tool.declaration):
        raise ToolError("An admin has forbidden this tool.")


async def _get_approval(call: Call, asking: Awaitable[Decision]) -> None:
    try:
        decision = await asyncio.wait_for(asking, APPROVAL_SECONDS)
    except TimeoutError:
        raise ToolError("The user did not decide in time, so the call did not run.") from None
    # There is no chat for a decision to last through.
    await db.write(ledger.decide, call, Decision.ONCE if decision == Decision.CHAT else decision)
    if decision == Decision.DENY:
        raise ToolError(ledger.DENIED)


async def _run(tool: Tool, invocation: Invocation) -> Output:
    # Again, since the user may have taken minutes to decide.
    _refuse_if_forbidden(tool, current := await rules.current())
    await db.write(ledger.start, invocation.id, tool.declaration.release)
    result = await router.run(tool, invocation)
    await db.write(
        ledger.finish,
        invocation.id,
        result.outcome,
        result.duration_ms,
        current.for_audit(result.output.text),
    )
    if result.outcome == Outcome.ERROR:
        raise ToolError(result.output.text)
    return result.output
