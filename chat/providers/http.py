"""The aiohttp transport under both SDKs.

Their own aiohttp transport shares one cookie jar between all users, reports a dropped connection
as a timeout, and loses the bytes that arrived just before it.
"""

import asyncio
import atexit
import ssl
from collections.abc import AsyncIterator, Awaitable, Mapping
from typing import Any, cast
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2
import orjson
from django.conf import settings
from django.utils.translation import gettext as _

from chat.providers import errors, resets, sse
from chat.providers.upstream import Upstream

CONNECT_SECONDS = 10
MAX_RESPONSE_BYTES = 128 << 20
READ_BYTES = 64 << 10
HEADERS = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "chat-switchboard"}
KEPT_HEADERS = {name.encode() for name in ("location", *resets.HEADERS)}


class Body(httpx2.AsyncByteStream):
    """A response's bytes. Each read takes what has arrived, up to `READ_BYTES`."""

    def __init__(self, response: aiohttp.ClientResponse, upstream: Upstream) -> None:
        self._response = response
        self._upstream = upstream
        self._size = 0

    @property
    def has_ended(self) -> bool:
        return self._response.content.is_eof()

    async def read(self) -> bytes:
        content = self._response.content
        try:
            chunk = await content.read(READ_BYTES)
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            # aiohttp raises ahead of the bytes that it still holds, and has no public way to them.
            if not (chunk := content._read_nowait(-1)):
                raise _translated(error, self._upstream) from None
        self._size += len(chunk)
        if self._size > MAX_RESPONSE_BYTES:
            raise errors.Endless(self._upstream)
        if len(chunk) == READ_BYTES:
            # More is waiting, so nothing else would make this stream give way to the others.
            await asyncio.sleep(0)
        return chunk

    async def gather(self, seconds: float) -> None:
        """Let more of the response arrive before the next read returns, unless some is waiting already."""
        socket = self._response.connection and self._response.connection.transport
        if (
            not socket
            or socket.is_closing()
            or self.has_ended
            or self._response.content.total_bytes > self._size
        ):
            return
        if socket.get_extra_info("sslcontext"):
            # TLS reads on while it is paused.
            await asyncio.sleep(seconds)
        else:
            # One system call then takes all that came meanwhile, and wakes the stream once.
            socket.pause_reading()
            asyncio.get_running_loop().call_later(seconds, _resume, socket)

    def close(self) -> None:
        # This closes the connection unless the response has ended.
        self._response.release()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            while chunk := await self.read():
                yield chunk
        finally:
            self.close()

    async def aclose(self) -> None:
        self.close()


def _resume(socket: asyncio.Transport) -> None:
    if not socket.is_closing():
        socket.resume_reading()


class Transport(httpx2.AsyncBaseTransport):
    """Sets the headers itself: the SDKs add whatever their environment variables name, for every provider."""

    def __init__(self, upstream: Upstream, request_headers: tuple[str, ...]) -> None:
        self._upstream = upstream
        self._proxy = _proxy_for(upstream.base_url)
        self._request_headers = request_headers
        self._headers = dict(HEADERS)
        if upstream.key:
            self._headers["Authorization"] = f"Bearer {upstream.key}"
            if upstream.preset.key_header:
                self._headers[upstream.preset.key_header] = upstream.key

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        seconds = request.extensions["timeout"]["read"]
        own = {name: request.headers[name] for name in self._request_headers if name in request.headers}
        try:
            # The read timeout starts only once the request is sent, which a stalled server can prevent.
            async with asyncio.timeout(seconds):
                response = await _session().request(
                    request.method,
                    str(request.url),
                    headers=self._headers | own,
                    data=request.content or None,
                    # A redirect could carry the key to another host.
                    allow_redirects=False,
                    timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=seconds),
                    proxy=self._proxy,
                )
        except (aiohttp.ClientError, OSError) as error:
            raise _translated(error, self._upstream) from None
        headers = [pair for pair in response.raw_headers if pair[0].lower() in KEPT_HEADERS]
        body = Body(response, self._upstream)
        return httpx2.Response(response.status, headers=headers, stream=body, extensions={"body": body})


def sdk_options(upstream: Upstream, *request_headers: str) -> dict[str, Any]:
    """Arguments for either SDK's client. Of the headers that it makes, only those named here are sent."""
    transport = Transport(upstream, request_headers)
    return {
        "api_key": "set by the transport",
        "base_url": upstream.base_url,
        "max_retries": 0,
        "http_client": httpx2.AsyncClient(transport=transport, trust_env=False),
    }


def patience(streamed: bool) -> float:
    """An answer that is not streamed is silent for as long as it takes to write."""
    return settings.PROVIDER_TIMEOUT * (1 if streamed else 2)


async def body_of(
    upstream: Upstream, request: Awaitable[httpx2.Response], sdk_error: type[Exception]
) -> Body:
    """Await an SDK's request, and translate its failures."""
    try:
        return cast(Body, (await request).extensions["body"])
    except sdk_error as error:
        if isinstance(error.__cause__, errors.ProviderError):
            raise error.__cause__ from None
        if response := getattr(error, "response", None):
            raise _refusal(upstream, response) from None
        raise


async def request(
    upstream: Upstream,
    path: str,
    body: Any = None,
    headers: Mapping[str, str] | None = None,
    seconds: float | None = None,
) -> Body:
    """For a route that no SDK knows. It is a POST if it has a body."""
    response = await Transport(upstream, tuple(headers or ())).handle_async_request(
        httpx2.Request(
            "GET" if body is None else "POST",
            upstream.base_url + path,
            headers=headers,
            content=None if body is None else orjson.dumps(body),
            extensions={"timeout": {"read": seconds or patience(True)}},
        )
    )
    if not response.is_success:
        await response.aread()
        raise _refusal(upstream, response)
    return cast(Body, response.extensions["body"])


async def json_of(upstream: Upstream, body: Body) -> Any:
    content = b"".join([chunk async for chunk in body])
    try:
        return sse.loads(content)
    except ValueError, RecursionError:
        raise errors.Unintelligible(upstream) from None


def _refusal(upstream: Upstream, response: httpx2.Response) -> errors.ProviderError:
    try:
        said = sse.loads(response.content)
    except ValueError, RecursionError:
        said = response.text
    if response.is_redirect:
        said = f"HTTP {response.status_code}, moved to {response.headers.get('location')}"
    error = errors.reported(upstream, said, response.status_code)
    # Vendors send the end of their window with every reply, and it matters only once they limit.
    is_limit = isinstance(error, errors.RateLimited) or "retry-after" in response.headers
    error.resets_at = error.resets_at or (resets.from_headers(response.headers) if is_limit else None)
    return error


def _translated(error: Exception, upstream: Upstream) -> errors.ProviderError:
    match error:
        case aiohttp.ClientConnectorDNSError():
            return errors.Unreachable(upstream, _("Its host name was not found."))
        case aiohttp.ClientConnectorCertificateError():
            return errors.Unreachable(upstream, _("Its TLS certificate is not trusted."))
        case aiohttp.ClientSSLError():
            return errors.Unreachable(
                upstream, _("The TLS handshake failed. Is it served over plain http://?")
            )
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            return errors.Unreachable(upstream, _("The proxy did not connect to it."))
        case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
            return errors.Unreachable(upstream, _("Nothing accepted the connection. Is it running?"))
        case TimeoutError():
            return errors.TimedOut(upstream)
        case aiohttp.ClientResponseError() | aiohttp.http.HttpProcessingError():
            return errors.Unintelligible(upstream)
    return errors.CutOff(upstream)


def _proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    if parts.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parts.netloc):
        return None
    return getproxies().get(parts.scheme)


# The server's loop has one for good. Set-up runs in a loop of its own, and closes its session.
_sessions: dict[asyncio.AbstractEventLoop, aiohttp.ClientSession] = {}
_TLS: ssl.SSLContext = httpx2.create_ssl_context()


def _session() -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if loop not in _sessions:
        connector = aiohttp.TCPConnector(limit=0, ssl=_TLS)
        _sessions[loop] = aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())
    return _sessions[loop]


def run_apart[T](work: Awaitable[T]) -> T:
    """For a view or a command, which has no loop. It blocks."""

    async def run() -> T:
        try:
            return await work
        finally:
            await close_session()

    return asyncio.run(run())


async def close_session() -> None:
    if session := _sessions.pop(asyncio.get_running_loop(), None):
        await session.close()


@atexit.register
def _close_at_exit() -> None:
    """The loop has stopped, so nothing can be awaited. Left open, aiohttp would log each connection."""
    for session in _sessions.values():
        if session.connector:
            session.connector._close()
