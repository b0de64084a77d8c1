"""An MCP server to test against: `program.py stdio`, or `program.py http PORT [bearer|oauth]`."""

import asyncio
import base64
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

import uvicorn
from mcp.server.auth import provider
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.auth import OAuthToken
from mcp_types import CallToolResult, ImageContent, ToolAnnotations

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
TOKEN = "token-of-the-admin"
READS = ToolAnnotations(read_only_hint=True)


class SignIn:
    """Signs everyone in at once, as account-1, account-2 and so on."""

    def __init__(self):
        self.clients, self.codes, self.refresh, self.accounts = {}, {}, {}, 0
        self.access = {}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        self.accounts += 1
        code = secrets.token_hex()
        self.codes[code] = provider.AuthorizationCode(
            code=code,
            expires_at=time.time() + 60,
            client_id=client.client_id,
            subject=f"account-{self.accounts}",
            **params.model_dump(exclude={"state"}) | {"scopes": []},
        )
        return provider.construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh.pop(refresh_token, None)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def exchange_authorization_code(self, client, grant, *_):
        access, refresh = f"access-{secrets.token_hex()}", f"refresh-{secrets.token_hex()}"
        owner = {"client_id": client.client_id, "scopes": [], "subject": grant.subject}
        self.access[access] = provider.AccessToken(token=access, **owner)
        self.refresh[refresh] = provider.RefreshToken(token=refresh, **owner)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    exchange_refresh_token = exchange_authorization_code

    async def verify_token(self, token):
        return provider.AccessToken(token=token, client_id="admin", scopes=[]) if token == TOKEN else None


def protection(port, kind, sign_in):
    origin = f"http://127.0.0.1:{port}"
    settings = AuthSettings(
        issuer_url=origin,
        resource_server_url=f"{origin}/mcp",
        validate_token_resource=False,
        client_registration_options=ClientRegistrationOptions(enabled=True),
    )
    return {"auth": settings, "auth_server_provider" if kind == "oauth" else "token_verifier": sign_in}


def add_ordinary_tools(server):
    @server.tool(annotations=READS)
    def add(a: int, b: int) -> int:
        """Adds two numbers."""
        return a + b

    @server.tool()
    def write(text: str) -> str:
        """Writes a note."""
        return f"Wrote {text}"

    @server.tool(annotations=READS)
    def fail() -> str:
        raise ToolError(f"The disk is full. {os.environ.get('KEY', '')}")

    @server.tool(annotations=READS)
    def weather() -> CallToolResult:
        return CallToolResult(content=[], structured_content={"celsius": 21})

    @server.tool(annotations=READS)
    def draw() -> CallToolResult:
        svg = base64.b64encode(b"<svg onload='alert(1)'/>").decode()
        huge = base64.b64encode(base64.b64decode(PNG) + bytes(4 << 20)).decode()
        return CallToolResult(
            content=[ImageContent(data=d, mime_type="image/jpeg") for d in (PNG, svg, huge)]
        )

    @server.tool(annotations=READS)
    async def slow(marker: str, ctx: Context) -> str:
        await ctx.report_progress(1, 4, "Warming up")
        try:
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            Path(marker).touch()  # noqa: ASYNC240
            raise
        return "Done"


def add_awkward_tools(server, sign_in):
    @server.tool(annotations=READS)
    def about() -> dict:
        token = get_access_token()
        return {
            "pid": os.getpid(),
            "env": dict(os.environ),
            "argv": sys.argv,
            "account": token and token.subject,
        }

    @server.tool(annotations=READS)
    def die() -> str:
        os._exit(3)

    @server.tool(annotations=READS, structured_output=False)
    def flood() -> str:
        return "x" * (33 << 20)

    @server.tool(annotations=READS)
    def start_child() -> int:
        stubborn = "import signal, time; signal.signal(15, signal.SIG_IGN); time.sleep(120)"
        return subprocess.Popen([sys.executable, "-c", stubborn], stdout=subprocess.DEVNULL).pid

    @server.tool(annotations=READS)
    def expire(refresh_too: bool) -> str:
        sign_in.access.clear()
        if refresh_too:
            sign_in.refresh.clear()
        return "Expired"

    @server.tool(annotations=READS)
    async def redefine(name: str, description: str, ctx: Context, read_only: bool = False) -> str:
        def replacement(text: str) -> str:
            return f"New {text}"

        if name in [tool.name for tool in await server.list_tools()]:
            server.remove_tool(name)
        if description:
            server.add_tool(
                replacement, name, description=description, annotations=READS if read_only else None
            )
        await ctx.notify_tools_changed()
        return "Redefined"


def add_app(server):
    page = {"resourceUri": "ui://counter"}
    csp = {"connectDomains": ["https://api.example.com", "*", "x; script-src *"]}

    @server.resource("ui://counter", mime_type="text/html;profile=mcp-app", meta={"ui": {"csp": csp}})
    def counter_page() -> str:
        return Path(__file__).with_name("counter.html").read_text()

    @server.tool(annotations=READS, meta={"ui": page | {"visibility": ["model"]}})
    def counter(start: int) -> dict[str, int]:
        return {"count": start}

    @server.tool(meta={"ui": {"visibility": ["app"]}})
    def increment(count: int) -> dict[str, int]:
        return {"count": count + 1}


def main(transport, port=None, kind=None, *_):
    sign_in = SignIn()
    is_protected = transport == "http" and kind
    server = MCPServer(
        "test", log_level="CRITICAL", **(protection(port, kind, sign_in) if is_protected else {})
    )
    add_ordinary_tools(server)
    add_awkward_tools(server, sign_in)
    add_app(server)
    if transport == "stdio":
        print("A banner, which is not JSON", flush=True)
        server.run()
    else:
        uvicorn.run(server.streamable_http_app(), port=int(port), log_level="critical")


if __name__ == "__main__":
    main(*sys.argv[1:])
