"""Tools that each return `size` characters: `tool_servers.py sidecar`, or `tool_servers.py mcp COUNT`."""

import json
import os
import sys
from functools import partial


def sidecar():
    from aiohttp import web

    async def receive(request):
        size = (await request.json())["data"].get("args", {}).get("size", 0)
        return web.json_response({"result": "é" * size}, dumps=partial(json.dumps, ensure_ascii=False))

    app = web.Application(client_max_size=32 << 20)
    app.router.add_post("/", receive)
    web.run_app(app, path=os.environ["SWITCHBOARD_SOCKET"], print=None, access_log=None)


def mcp(count):
    from mcp.server.mcpserver import MCPServer
    from mcp_types import ToolAnnotations

    def fill(size: int, text: str = "", rows: list[dict[str, int]] | None = None) -> str:
        """Looks up the records that match, and returns them as text, the newest first."""
        return "é" * size

    server = MCPServer("many", log_level="CRITICAL")
    for number in range(int(count)):
        server.add_tool(fill, f"mcp_{number}", annotations=ToolAnnotations(read_only_hint=True))
    server.run()


if __name__ == "__main__":
    {"sidecar": sidecar, "mcp": mcp}[sys.argv[1]](*sys.argv[2:])
