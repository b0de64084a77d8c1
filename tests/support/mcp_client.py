"""The official MCP client, aimed at Switchboard's own /mcp."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

from tests.support.server import PATIENCE

_threads = ThreadPoolExecutor(4)


def start(url, token, use, **options):
    """Run `use(client)` in the background, and return its future."""

    async def session():
        headers = {"Authorization": f"Bearer {token}"}
        async with (
            asyncio.timeout(PATIENCE * 2),
            httpx2.AsyncClient(headers=headers, timeout=PATIENCE, trust_env=False) as http,
            mcp.Client(streamable_http_client(f"{url}/mcp", http_client=http), **options) as client,
        ):
            return await use(client)

    return _threads.submit(asyncio.run, session())


def call(url, token, tool, **arguments):
    return start(url, token, lambda client: client.call_tool(tool, arguments))
