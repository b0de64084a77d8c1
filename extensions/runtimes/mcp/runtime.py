"""MCP servers, as extensions."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING
from uuid import UUID

from django.conf import settings

from extensions.errors import InvalidPackage
from extensions.manifest import Manifest
from extensions.models import manifest_of
from extensions.package import Package
from extensions.registry import Installed
from extensions.runtimes.base import Runtime
from extensions.runtimes.mcp import listings
from extensions.runtimes.mcp.address import PLACEHOLDER, NeedsSignIn, Unreachable
from extensions.runtimes.mcp.declared import fingerprint
from extensions.runtimes.mcp.pool import pool
from extensions.runtimes.mcp.results import output_of
from extensions.runtimes.sidecar.entry import Command, Url
from switchboard.core.background import spawn
from switchboard.core.jsonio import JsonObject
from tools.protocol import Declaration, Invocation, Output, Tool, ToolError

if TYPE_CHECKING:
    from extensions.runtimes.mcp.client.link import Link

CHANGED = "The MCP server has changed or removed this tool, so it was not run. An admin must review it."
# The reason can quote a command's output, which is for admins alone.
LOST = "The MCP server could not be reached, or gave no usable answer. The call may still have run."


@dataclass(frozen=True, slots=True)
class McpTool:
    declaration: Declaration
    extension_id: UUID
    fingerprint: str
    for_app: bool
    location = "mcp"

    async def run(self, invocation: Invocation) -> Output:
        try:
            result = await pool.use(self.extension_id, invocation.user_id, partial(self._call, invocation))
        except NeedsSignIn:
            link = f"{settings.PUBLIC_URL}/mcp-sign-in/{self.declaration.extension}"
            raise ToolError(f"The user must first sign in to this service, at {link}") from None
        except Unreachable:
            pool.check(self.extension_id)
            raise ToolError(LOST) from None
        return output_of(result, for_app=self.for_app)

    async def _call(self, invocation: Invocation, link: Link) -> JsonObject:
        name = self.declaration.name
        # A turn keeps the tools that it began with.
        if (await link.listing()).fingerprints.get(name) != self.fingerprint:
            pool.check(self.extension_id)
            raise ToolError(CHANGED)
        return await link.call(name, invocation.args, invocation.report_progress)


class McpRuntime(Runtime):
    _reconciling: asyncio.Task[None] | None = None

    def check(self, package: Package) -> None:
        if problems := list(problems_with(package.manifest)):
            raise InvalidPackage("\n".join(["manifest.json is not valid:", *problems]))

    def tools(self, installed: Installed) -> list[Tool]:
        return _offered(installed, "model")

    def app_tools(self, installed: Installed) -> list[Tool]:
        return _offered(installed, "app")

    async def beat(self) -> None:
        if not self._reconciling or self._reconciling.done():
            self._reconciling = spawn(pool.reconcile())

    async def stop(self) -> None:
        await pool.stop()


def _offered(installed: Installed, caller: str) -> list[Tool]:
    extension, manifest = installed.extension, installed.manifest
    if extension.trouble:
        return []
    listed = listings.last_listed(extension.pk, installed.preference.user_id if manifest.mcp.oauth else None)
    reviewed = zip(manifest.tools, installed.tools, _fingerprints(installed.release.pk), strict=True)
    return [
        McpTool(declaration, extension.pk, mark, for_app=caller == "app" or tool.app is not None)
        for tool, declaration, mark in reviewed
        if caller in tool.visibility and (listed is None or listed.get(tool.name) == mark)
    ]


@lru_cache(256)
def _fingerprints(release_id: UUID) -> list[str]:
    return [fingerprint(tool) for tool in manifest_of(release_id).tools]


def problems_with(manifest: Manifest) -> Iterator[str]:
    section = manifest.mcp
    match manifest.sidecar:
        case None:
            yield 'protocol: "mcp" goes with the tier "sidecar"'
        case Command() if section.headers or section.oauth:
            yield 'mcp: "headers" and "oauth" go with a URL, not a command'
        case Url() if section.env or section.cwd:
            yield 'mcp: "env" and "cwd" go with a command, not a URL'
        case Url(url) if "$" in url.raw_authority:
            yield "entry: the host must be written out"
    if manifest.hooks:
        yield "hooks: an MCP server takes none"
    named = [*section.headers.values(), *section.env.values()]
    if section.oauth and section.oauth.client_secret:
        named.append(section.oauth.client_secret)
    # A command may have placeholders of its own to fill.
    named += [name for name in PLACEHOLDER.findall(manifest.entry) if name in manifest.settings]
    for name in named:
        setting = manifest.settings.get(name)
        if not (setting and setting.scope == "admin" and setting.type in ("secret", "string", "choice")):
            yield f'mcp: {name} must be a secret or string setting with the scope "admin"'


runtime = McpRuntime()
