"""A server that is a URL, spoken to over streamable HTTP."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, cast

import httpx2
from django.utils.translation import gettext as _
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client

from extensions.runtimes.mcp.address import MAX_MESSAGE_BYTES, Address, NeedsCredentials, Unreachable

# Built once, while this module loads off the event loop.
TLS = httpx2.create_ssl_context()
# A call's own time limit bounds the reading.
TIMEOUT = httpx2.Timeout(None, connect=10)


class Http(httpx2.AsyncHTTPTransport):
    """Bounds each answer, and remembers why the last request failed, which the package does not pass on."""

    def __init__(self, address: Address, auth: httpx2.Auth | None) -> None:
        super().__init__(verify=TLS)
        self._address, self._auth = address, auth
        self._failure: Unreachable | None = None

    def diagnosis(self) -> Unreachable | None:
        return self._failure

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        headers = {"User-Agent": "chat-switchboard", **self._address.headers, "Accept-Encoding": "identity"}
        async with (
            httpx2.AsyncClient(transport=self, auth=self._auth, headers=headers, timeout=TIMEOUT) as client,
            streamable_http_client(
                cast(str, self._address.url),
                http_client=client,
                max_sse_event_size=MAX_MESSAGE_BYTES,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            response = await super().handle_async_request(request)
        except httpx2.TransportError as error:
            cause = self._address.without_secrets(str(error) or type(error).__name__)
            self._failure = Unreachable(
                _("{host} cannot be reached: {cause}.").format(host=request.url.netloc.decode(), cause=cause)
            )
            raise
        if request.method == "POST":
            self._failure = _failure_in(response, self._address.entry)
        # The specification says 404 for a forgotten session, and many servers say 400.
        if response.status_code == 400 and MCP_SESSION_ID in request.headers:
            response.status_code = 404
        # We asked for none, and unpacking would get around the bound.
        response.headers.pop("content-encoding", None)
        if request.method == "POST":
            response.stream = _Bounded(cast(httpx2.AsyncByteStream, response.stream))
        return response


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_MESSAGE_BYTES:
                raise httpx2.ReadError(f"The answer is larger than {MAX_MESSAGE_BYTES >> 20} MiB.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def _failure_in(response: httpx2.Response, url: str) -> Unreachable | None:
    status = f"{url} answered {response.status_code} {response.reason_phrase[:50]}".strip()
    if response.status_code in (401, 403):
        return NeedsCredentials(_("{status}. Check its token.").format(status=status))
    if url.rstrip("/").endswith("/sse") and response.is_client_error:
        return Unreachable(
            _("{status}. The old SSE transport is not supported; try /mcp in place of /sse.").format(
                status=status
            )
        )
    if response.status_code in (404, 405):
        return Unreachable(_("{status}. Check the path, which is often /mcp.").format(status=status))
    if not response.is_success:
        return Unreachable(f"{status}.")
    if response.headers.get("content-type", "").startswith("text/html"):
        return Unreachable(
            _("{url} is a web page, not an MCP server. Check the path, which is often /mcp.").format(url=url)
        )
    return None
