import asyncio
from functools import cache, partial
from typing import Any
from uuid import uuid4

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from extensions import registry
from switchboard.accounts.auth import Caller
from switchboard.core import jsonio
from switchboard.core.background import spawn
from switchboard.core.errors import InvalidJson
from switchboard.mcp_server import CALLER
from tools import direct, outside, rules
from tools.protocol import Invocation, Output, Progress, ToolError
from tools.router import Toolbox

Context = ServerRequestContext[Any, Any]

CALLER_NAME = "/mcp"


def _caller(context: Context) -> Caller:
    assert context.request
    caller: Caller = context.request.scope[CALLER]
    return caller


async def _toolbox(caller: Caller) -> Toolbox:
    return Toolbox(await registry.tools_for(caller.user_id), {}, await rules.current())


async def _list_tools(context: Context, _: object) -> types.ListToolsResult:
    toolbox = await _toolbox(_caller(context))
    return types.ListToolsResult(
        tools=[
            types.Tool(
                name=spec.name,
                description=spec.description,
                input_schema=spec.parameters,
                annotations=types.ToolAnnotations(
                    read_only_hint=toolbox.named(spec.name).declaration.read_only
                ),
            )
            for spec in toolbox.specs
        ]
    )


async def _call_tool(context: Context, request: types.CallToolRequestParams) -> types.CallToolResult:
    caller = _caller(context)

    async def report(progress: Progress) -> None:
        await context.session.report_progress(progress["done"], progress["total"], progress["message"])

    try:
        tool = (await _toolbox(caller)).named(jsonio.clean_text(request.name))
        invocation = Invocation(
            str(uuid4()), jsonio.clean(request.arguments or {}), caller.user_id, None, report, caller.token_id
        )
        ask = partial(outside.ask_user, invocation)
        # In a task of its own: the MCP package cancels at every await, which would cut the cleaning up short.
        calling = spawn(
            direct.call_tool(tool, invocation, caller=CALLER_NAME, token_id=caller.token_id, ask=ask)
        )
        try:
            return types.CallToolResult(content=_content(await asyncio.shield(calling)))
        finally:
            calling.cancel()
    except (ToolError, InvalidJson) as error:
        return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)


def _content(output: Output) -> list[types.ContentBlock]:
    content: list[types.ContentBlock] = [types.TextContent(text=output.text)]
    for image in output.images:
        kind, _, data = image.removeprefix("data:").partition(";base64,")
        content.append(types.ImageContent(data=data, mime_type=kind))
    return content


@cache
def _manager() -> asyncio.Future[StreamableHTTPSessionManager]:
    """Stateless, so that any process can answer any request."""
    server: Server[Any] = Server("Chat Switchboard", on_list_tools=_list_tools, on_call_tool=_call_tool)
    manager = StreamableHTTPSessionManager(server, stateless=True)
    started = asyncio.Future[StreamableHTTPSessionManager]()

    async def keep_running() -> None:
        async with manager.run():
            started.set_result(manager)
            await asyncio.Future()

    spawn(keep_running())
    return started


async def serve(scope: Any, receive: Any, send: Any) -> None:
    await (await asyncio.shield(_manager())).handle_request(scope, receive, send)
