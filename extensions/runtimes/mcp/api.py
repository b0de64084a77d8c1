from pydantic import BaseModel, Field

from extensions.runtimes.mcp.adding import Added, add_servers
from switchboard.accounts.auth import Caller, require_admin
from switchboard.accounts.endpoint import ApiEndpoint
from switchboard.core import db, jsonio
from switchboard.core.errors import Invalid
from switchboard.core.jsonio import JsonObject


class NewMcpServers(BaseModel, extra="forbid"):
    config: str | JsonObject = Field(description="A URL, or `mcpServers` JSON, as text or as an object.")
    name: str = Field(
        "", max_length=100, description="For a single server, in place of the name in `config`."
    )
    approve: bool = Field(False, description="Approve the tools that it lists now, unread.")


class AddedMcpServer(BaseModel):
    name: str
    error: str | None
    id: str | None = Field(description="The extension's.")
    release: str | None = Field(description="The digest of the release that holds its tools.")
    tools: list[str]
    needs_sign_in: bool = Field(description="Its tools are listed once someone has signed in to it.")


class AddedMcpServers(BaseModel):
    results: list[AddedMcpServer]


class AddMcpServers(ApiEndpoint[NewMcpServers]):
    """Try each MCP server, and add it as an extension. The request fails only if none could be added."""

    route = "admin/mcp-servers"
    request_shape = NewMcpServers
    responses = {200: AddedMcpServers}

    async def respond(self, caller: Caller, request: NewMcpServers) -> JsonObject:
        admin = await db.read(require_admin, caller)
        text = request.config if isinstance(request.config, str) else jsonio.dumps(request.config)
        added = await add_servers(text, request.name, admin.username, approve=request.approve)
        if all(each.error for each in added):
            raise Invalid("\n".join(each.problem for each in added))
        return {"results": await db.read(lambda: [_describe(each) for each in added])}


def _describe(added: Added) -> JsonObject:
    return {
        "name": added.name,
        "error": added.error,
        "id": added.extension and added.extension.slug,
        "release": added.release and added.release.digest,
        "tools": [tool.name for tool in added.release.manifest.tools] if added.release else [],
        "needs_sign_in": added.needs_sign_in,
    }
