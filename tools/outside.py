"""Approval of a call that came with an API token. Any of the user's tabs may give it, in any process."""

import asyncio
from uuid import UUID

from django.utils.translation import gettext as _

from switchboard.accounts.auth import Caller
from switchboard.core import bus, db
from switchboard.core.errors import Conflict, Forbidden
from switchboard.core.jsonio import JsonObject
from tools import ledger
from tools.protocol import CallStatus, Decision, Invocation

REMINDER_SECONDS = 2


def _topic(call_id: object) -> str:
    return f"decision.{call_id}"


async def ask_user(invocation: Invocation, prompt: JsonObject) -> Decision:
    async def keep_asking() -> None:
        """For a tab that opens meanwhile, and for a prompt or a decision that the bus lost."""
        while True:
            await bus.tell_user(invocation.user_id, "tool.approval", {"id": invocation.id, **prompt})
            await asyncio.sleep(REMINDER_SECONDS)

    async with bus.Subscription(_topic(invocation.id)) as decisions:
        asking = asyncio.create_task(keep_asking())
        try:
            return Decision((await decisions.receive())["decision"])
        finally:
            asking.cancel()
            await bus.tell_user(invocation.user_id, "tool.invoked", {"id": invocation.id})


async def take_decision(caller: Caller, call_id: UUID, decision: Decision) -> bool:
    """Return whether the call is one of these."""
    call = await db.read(ledger.call_for, caller.user_id, call_id)
    if call.token_id is None:
        return False
    if call.token_id == caller.token_id and decision != Decision.DENY:
        raise Forbidden(_("The token that made a call cannot approve it. Approve it in the page."))
    if call.status != CallStatus.PENDING:
        raise Conflict(_("This call no longer awaits a decision."))
    await bus.publish(_topic(call_id), {"type": "decision", "decision": decision.value})
    return True
