"""Where a sidecar finds this server, to call back."""

import asyncio
from contextlib import suppress
from pathlib import Path

from django.conf import settings

LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}

_host, _port, _own_port = "127.0.0.1", 0, 0


def listening_at(host: str, port: int, *, own_port: int) -> None:
    """`own_port` is on loopback, and leads to this very process."""
    global _host, _port, _own_port
    _host, _port, _own_port = LOOPBACK_FOR.get(host, host), port, own_port


def url(*, is_local: bool) -> str:
    if is_local:
        return f"http://127.0.0.1:{_own_port}"
    if settings.PUBLIC_URL:
        return str(settings.PUBLIC_URL)
    return f"http://[{_host}]:{_port}" if ":" in _host else f"http://{_host}:{_port}"


async def serve_at(path: Path) -> asyncio.AbstractServer:
    """Offer the server on a Unix socket too. A container has its own loopback, and perhaps no network."""
    listener = await asyncio.start_unix_server(_relay, str(path))
    path.chmod(0o666)  # noqa: ASYNC240 (one quick system call)
    return listener


async def _relay(from_sidecar: asyncio.StreamReader, to_sidecar: asyncio.StreamWriter) -> None:
    try:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", _own_port)
    except OSError:
        return to_sidecar.close()
    await asyncio.gather(_copy(from_sidecar, to_server), _copy(from_server, to_sidecar))
    return None


async def _copy(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while (chunk := await source.read(1 << 16)) and not target.is_closing():
            target.write(chunk)
            await target.drain()
    target.close()
