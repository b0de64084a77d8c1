"""Runs a tool in one of the user's tabs: `BrowserTool` is the turn's end, and `Tab` the socket's."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from switchboard.core import bus, db, jsonio
from switchboard.core.errors import NotFound
from tools import offers
from tools.protocol import Declaration, Invocation, Output, ToolError, as_text, reason_in


def _closings_topic(user_id: UUID) -> str:
    return f"closings.{user_id}"


@dataclass(frozen=True, slots=True)
class BrowserTool:
    declaration: Declaration
    location: str = "browser"

    async def run(self, invocation: Invocation) -> Output:
        # Listen before choosing a tab, so that its closing cannot slip in between.
        async with bus.Subscription(_closings_topic(invocation.user_id)) as replies:
            tab = await self._choose_tab(invocation)
            call = {
                "tool": self.declaration.name,
                "args": invocation.args,
                "callId": invocation.id,
                "extension": self.declaration.extension,
            }
            request = bus.event(
                f"tool.call.{invocation.id}", call, call=invocation.id, reply_to=replies.address
            )
            try:
                await bus.send(tab, request | {"type": "tool.call"})
                while (reply := await replies.receive())["connection"] != tab:
                    pass
            except BaseException:
                cancel = bus.event(f"tool.cancel.{invocation.id}", {"callId": invocation.id})
                await bus.send(tab, cancel | {"type": "tool.cancel", "call": invocation.id})
                raise
        if "error" in reply:
            raise ToolError(reply["error"])
        return Output(reply["result"])

    async def _choose_tab(self, invocation: Invocation) -> str:
        key = (self.declaration.release, self.declaration.name)
        offered = await db.read(offers.live, invocation.user_id)
        tabs = [connection for connection, tools in offered.items() if key in tools]
        # Another tab of the mode may have another project or document open.
        if self.declaration.is_for_mode and invocation.connection not in tabs:
            raise ToolError("This tool runs only in the tab that sent the message, which has left its mode.")
        if not tabs:
            raise ToolError("This tool runs in the user's browser, and no open tab offers it now.")
        return invocation.connection if invocation.connection in tabs else tabs[0]


class Tab:
    """What one socket has offered, and the calls that it alone may answer."""

    def __init__(self, user_id: UUID, connection: str) -> None:
        self._user_id = user_id
        self._connection = connection
        self._has_offered = False
        self._reply_addresses: dict[str, str] = {}

    async def offer(self, tools: Collection[Declaration]) -> None:
        self._has_offered = True
        keys = {(tool.release, tool.name) for tool in tools}
        await db.write(offers.store, self._user_id, self._connection, keys)

    def expect(self, call_id: str, reply_to: str) -> None:
        self._reply_addresses[call_id] = reply_to

    def forget(self, call_id: str) -> None:
        self._reply_addresses.pop(call_id, None)

    async def answer(self, call_id: str, data: jsonio.JsonObject) -> None:
        if not (reply_to := self._reply_addresses.pop(call_id, None)):
            raise NotFound("call that awaits this connection's result")
        if data.get("error") is not None:
            reply = {"error": reason_in(data["error"])}
        else:
            reply = {"result": as_text(data.get("result"))}
        await bus.send(reply_to, {"type": "tool.result", "connection": self._connection, **reply})

    async def close(self) -> None:
        if self._has_offered:
            await db.write(offers.withdraw, self._connection)
            error = "The browser tab closed before the tool answered. The tool may still have run."
            closed = {"type": "tool.result", "connection": self._connection, "error": error}
            await bus.publish(_closings_topic(self._user_id), closed)
