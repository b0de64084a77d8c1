"""`ctx.tools.call`: an extension calls a dependency's tool, through the router."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from uuid import UUID, uuid4

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from extensions import registry
from switchboard.accounts.auth import Caller
from switchboard.core import config, db
from switchboard.core.errors import Conflict, Forbidden, NotFound
from switchboard.core.jsonio import JsonObject
from tools import direct
from tools.protocol import Decision, Invocation, Tool, ToolError

MAX_AT_ONCE = 32


class InvokeFrame(BaseModel):
    id: str = Field(max_length=100)
    caller: str
    extension: str
    tool: str
    args: JsonObject = {}
    # The caller is the page that one of this extension's tools shows in the chat.
    from_app: bool = False


def _named(tools: list[Tool], frame: InvokeFrame) -> Tool:
    for tool in tools:
        if (tool.declaration.extension, tool.declaration.name) == (frame.extension, frame.tool):
            return tool
    raise NotFound(f"tool {frame.tool} on offer from {frame.extension}")


class ExtensionCalls:
    """The calls that one tab's extensions have open. Only that tab is asked to approve them."""

    def __init__(
        self, caller: Caller, connection: str, send: Callable[[str, JsonObject], Awaitable[None]]
    ) -> None:
        self._user_id, self._token_id = caller.user_id, caller.token_id
        self._connection, self._send = connection, send
        self._tasks: set[asyncio.Task[None]] = set()
        self._decisions: dict[str, asyncio.Future[Decision]] = {}

    async def start(self, frame: InvokeFrame) -> None:
        if len(self._tasks) >= MAX_AT_ONCE:
            raise Conflict(_("A tab may have {limit} tool calls open at once.").format(limit=MAX_AT_ONCE))
        tool = await self._permitted_tool(frame)
        self._tasks.add(task := asyncio.create_task(self._call(tool, frame)))
        task.add_done_callback(self._tasks.discard)

    def take_decision(self, call_id: UUID, decision: Decision) -> bool:
        """Return whether the call is one of these."""
        if waiting := self._decisions.pop(str(call_id), None):
            waiting.set_result(decision)
        return waiting is not None

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _permitted_tool(self, frame: InvokeFrame) -> Tool:
        caller = await db.read(registry.running_named, self._user_id, frame.caller)
        if frame.from_app:
            return _named(await db.read(registry.app_tools_of, caller), frame)
        caller.require(f"tools:{frame.extension}")
        if frame.extension not in (frame.caller, *caller.manifest.dependencies, *caller.optional):
            raise NotFound(f"extension {frame.extension} that is switched on")
        try:
            tool = _named(await registry.callable_tools(self._user_id, self._connection), frame)
        except NotFound:
            # The tab can learn of a new dependency before this process's next beat does.
            await config.beat()
            tool = _named(await registry.callable_tools(self._user_id, self._connection), frame)
        # An internal tool may leave the asking to its caller, as a command runner does.
        if tool.declaration.is_internal and frame.extension != frame.caller and not caller.is_approved:
            raise Forbidden(
                _("{tool} is internal, and only for extensions that an admin has approved.").format(
                    tool=frame.tool
                )
            )
        return tool

    async def _call(self, tool: Tool, frame: InvokeFrame) -> None:
        invocation = Invocation(
            str(uuid4()), frame.args, self._user_id, self._connection, token_id=self._token_id
        )
        try:
            ask = partial(self._ask, invocation.id, frame)
            output = await direct.call_tool(tool, invocation, caller=frame.caller, ask=ask)
            outcome: JsonObject = {"app": output.app} if frame.from_app else {"result": output.text}
        except ToolError as error:
            outcome = {"error": str(error)}
        await self._send("tool.invoked", {"id": frame.id, **outcome})

    async def _ask(self, call_id: str, frame: InvokeFrame, prompt: JsonObject) -> Decision:
        self._decisions[call_id] = decision = asyncio.Future[Decision]()
        try:
            await self._send("tool.approval", {"id": frame.id, **prompt})
            return await decision
        finally:
            self._decisions.pop(call_id, None)
