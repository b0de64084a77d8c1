"""Reads a server's tools, page by page, and the pages of its apps."""

import asyncio
import base64
from contextlib import suppress
from typing import Any

import mcp
from mcp.shared.exceptions import MCPError
from mcp_types import BlobResourceContents, Tool
from pydantic import ValidationError

from extensions.runtimes.mcp import declared
from extensions.runtimes.mcp.address import Unreachable
from extensions.runtimes.mcp.listings import Listing
from switchboard.core import jsonio
from switchboard.core.jsonio import JsonObject
from tools.protocol import ToolError

MAX_PAGES = 300


class Catalog:
    def __init__(self) -> None:
        self.listing = Listing([], [])
        self._pages: dict[str | None, list[JsonObject]] = {}
        self._csps: dict[str, JsonObject] = {}
        self._source: object = None

    async def intercept(self, message: Any, send: Any) -> Any:
        """Take each page as it came. The package would refuse a whole list over one odd tool."""
        result = await send(message)
        if message.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        tools = [jsonio.clean(each) for each in result["tools"] if isinstance(each, dict)]
        self._pages[message.params.get("cursor")] = tools
        return {**result, "tools": [each for each in tools if _package_needs(each)]}

    async def refresh(self, client: mcp.Client) -> None:
        listed = await self._list(client) if client.server_capabilities.tools else []
        for uri in filter(None, map(declared.page_uri, listed[: declared.MAX_TOOLS])):
            if uri not in self._csps:
                # The tool still works without its page.
                with suppress(MCPError, ToolError, ValueError):
                    await self.read_page(client, uri)
        if (source := (listed, dict(self._csps))) != self._source:
            self.listing = Listing(*await asyncio.to_thread(declared.declare, *source))
            self._source = source

    async def read_page(self, client: mcp.Client, uri: str) -> str:
        if not (contents := (await client.read_resource(uri)).contents):
            raise ToolError(f"The MCP server has nothing at {uri}.")
        page = contents[0]
        self._csps[uri] = declared.csp_of({"_meta": page.meta})
        if isinstance(page, BlobResourceContents):
            return base64.b64decode(page.blob).decode(errors="replace")
        return page.text

    async def _list(self, client: mcp.Client) -> list[JsonObject]:
        listed, cursor, seen = [], None, set()
        for _ in range(MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            listed += self._pages.pop(cursor, [])
            if not (cursor := page.next_cursor) or cursor in seen or len(listed) > declared.MAX_TOOLS:
                return listed
            seen.add(cursor)
        raise Unreachable(f"Its list of tools has more than {MAX_PAGES} pages.")


def _package_needs(tool: JsonObject) -> bool:
    """It has to know a tool only to send one of its arguments as a header."""
    if "x-mcp-header" not in jsonio.dumps(tool):
        return False
    try:
        return Tool.model_validate(tool).input_schema.get("type") == "object"
    except ValidationError:
        return False
