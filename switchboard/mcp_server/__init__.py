"""/mcp: an outside client calls the user's tools, under the same approvals and audit as a model."""

import asyncio
from importlib import import_module
from typing import Any

from switchboard.accounts.auth import authenticate_for_mcp
from switchboard.core.endpoint import Refusal
from switchboard.core.errors import SwitchboardError

CALLER = "switchboard_caller"


async def application(scope: Any, receive: Any, send: Any) -> None:
    try:
        caller = await authenticate_for_mcp(scope)
    except SwitchboardError as error:
        return await Refusal(error)(scope, receive, send)
    # The MCP package is large, and most servers never need it.
    server = await asyncio.to_thread(import_module, "switchboard.mcp_server.server")
    await server.serve({**scope, CALLER: caller}, receive, send)
    return None
