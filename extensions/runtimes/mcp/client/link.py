"""One connection to one server, from its opening to its end. It keeps its list of tools current."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

import mcp
from mcp.client import advertise
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp_types import Implementation, ToolListChangedNotification
from pydantic import ValidationError

from extensions.runtimes.mcp.address import Address, NeedsSignIn, SessionLost, Unreachable
from extensions.runtimes.mcp.client import oauth
from extensions.runtimes.mcp.client.catalog import Catalog
from extensions.runtimes.mcp.client.http import Http
from extensions.runtimes.mcp.client.stdio import Stdio
from extensions.runtimes.mcp.declared import TIMEOUT_SECONDS
from extensions.runtimes.mcp.listings import Listing
from switchboard.core import jsonio
from switchboard.core.background import spawn
from switchboard.core.jsonio import JsonObject
from tools.protocol import Progress, ToolError

APPS = advertise("io.modelcontextprotocol/ui", {"mimeTypes": ["text/html;profile=mcp-app"]})
IDENTITY = Implementation(name="chat-switchboard", version="1")
# `npx` and `uvx` download a server the first time.
OPENING_SECONDS = 90
LISTING_SECONDS = 30
CHECK_SECONDS = 60
# So that a server that announces changes without end cannot keep us listing.
LISTING_GAP_SECONDS = 0.2
PROGRESS_GAP_SECONDS = 0.1


class Link:
    def __init__(
        self,
        address: Address,
        on_listing: Callable[[Listing], Awaitable[object]] | None = None,
        account: tuple[UUID, UUID] | None = None,
    ) -> None:
        """`account` is the extension and the user whose OAuth tokens to send."""
        self.address, self._on_listing, self._account = address, on_listing, account
        self.failure: Unreachable | None = None
        self.was_open = False
        self.used_at = time.monotonic()
        self.calls = 0
        self._catalog = Catalog()
        self._wire: Http | Stdio | None = None
        # Set while the list is current, and once the link has failed.
        self._settled = asyncio.Event()
        self._due = asyncio.Event()
        self.task = spawn(self._live())

    async def listing(self) -> Listing:
        """Waits out a change that the server has announced."""
        await self._settled.wait()
        if self.failure:
            raise (SessionLost if self.was_open else type(self.failure))(*self.failure.args)
        return self._catalog.listing

    def check(self) -> None:
        if not self.failure:
            self._settled.clear()
            self._due.set()

    def close(self) -> None:
        if not self.failure:
            self._fail(Unreachable("The connection was closed."))
            self.task.cancel()

    async def call(
        self, name: str, args: JsonObject, report: Callable[[Progress], Awaitable[None]] | None
    ) -> JsonObject:
        progress = _throttled(report) if report else None
        result = await self._request(self._client.call_tool(name, args, progress_callback=progress))
        fields: JsonObject = jsonio.clean(result.model_dump(mode="json", by_alias=True, exclude_none=True))
        # A failure's text tends to quote the request that failed.
        for block in fields.get("content", []) if fields.get("isError") else []:
            if "text" in block:
                block["text"] = self.address.without_secrets(block["text"])
        return fields

    async def page(self, uri: str) -> str:
        return str(await self._request(self._catalog.read_page(self._client, uri)))

    async def _request(self, request: Awaitable[Any]) -> Any:
        self.calls += 1
        try:
            return await request
        except SessionNotFoundError:
            self.close()
            raise SessionLost("The server has forgotten the session.") from None
        except (ConnectionClosedError, OAuthError) as error:
            self.check()
            raise self._explain(error) from None
        except MCPError as error:
            if isinstance(self._wire, Http) and self._wire.diagnosis():
                self.check()
            raise ToolError(
                self.address.without_secrets(f"The MCP server refused: {error.message}")
            ) from None
        except ValidationError, RuntimeError:
            raise ToolError("The MCP server's answer could not be understood.") from None
        finally:
            self.calls, self.used_at = self.calls - 1, time.monotonic()

    async def _live(self) -> None:
        try:
            async with asyncio.timeout(OPENING_SECONDS) as deadline, self._new_client() as self._client:
                listener = spawn(self._listen())
                try:
                    await self._keep_listing(deadline)
                finally:
                    listener.cancel()
        except Exception as error:  # noqa: BLE001 (whatever a server does, it becomes the reason)
            self._fail(self._explain(error))

    def _new_client(self) -> mcp.Client:
        if self.address.url:
            account = self._account and oauth.Account(self.address, *self._account)
            self._wire = Http(self.address, account.auth if account else None)
        else:
            self._wire = Stdio(self.address, self.check)
        return mcp.Client(
            self._wire.open(),
            client_info=IDENTITY,
            extensions=[APPS],
            middleware=[self._catalog.intercept],
            message_handler=self._on_message,
            validate_tool_results=False,
        )

    async def _keep_listing(self, deadline: asyncio.Timeout) -> None:
        while True:
            self._due.clear()
            await self._catalog.refresh(self._client)
            deadline.reschedule(None)
            if self._on_listing:
                await self._on_listing(self._catalog.listing)
            self.was_open = True
            if not self._due.is_set():
                self._settled.set()
            await asyncio.sleep(LISTING_GAP_SECONDS)
            await self._next_check()
            # A server that does one thing at a time cannot answer until its call ends.
            patience = LISTING_SECONDS + (TIMEOUT_SECONDS if self.calls else 0)
            deadline.reschedule(asyncio.get_running_loop().time() + patience)

    async def _next_check(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._due.wait(), CHECK_SECONDS)
            if self._due.is_set() or not self.calls:
                return

    async def _listen(self) -> None:
        """From 2026-07-28 on, a server announces changes only to those who ask."""
        tools = self._client.server_capabilities.tools
        while tools and tools.list_changed and self._client.protocol_version >= "2026":
            started = time.monotonic()
            # The periodic check stands in while this fails.
            with suppress(Exception):
                async with self._client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        self.check()
            self._due.set()
            await asyncio.sleep(max(1, started + CHECK_SECONDS - time.monotonic()))

    async def _on_message(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self.check()

    def _fail(self, failure: Unreachable) -> None:
        self.failure = self.failure or failure
        self._settled.set()

    def _explain(self, error: BaseException) -> Unreachable:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, Unreachable):
            return error
        if isinstance(error, AuthorizationRequiredError) and self._account:
            oauth.challenges[self._account] = error.challenge
            return NeedsSignIn(str(error))
        if isinstance(error, SessionNotFoundError):
            return SessionLost("The server has forgotten the session.")
        if self._wire and (diagnosis := self._wire.diagnosis()):
            return diagnosis
        if isinstance(error, TimeoutError):
            return Unreachable("It did not answer in time.")
        cause = self.address.without_secrets(str(error.__cause__ or error))[:500]
        return Unreachable(f"It does not answer as an MCP server should: {cause}")


def _throttled(report: Callable[[Progress], Awaitable[None]]) -> Any:
    next_at = 0.0

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        nonlocal next_at
        if (now := time.monotonic()) >= next_at:
            next_at = now + PROGRESS_GAP_SECONDS
            await report({"done": progress, "total": total, "message": message and message[:500]})

    return on_progress
