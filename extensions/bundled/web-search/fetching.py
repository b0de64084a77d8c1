"""One HTTP request, with a limit on its size and on where it may go."""

import ipaddress
import socket
from dataclasses import dataclass
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

MAX_BYTES = 5 << 20
NAT64 = ipaddress.ip_network("64:ff9b::/96")
USER_AGENT = "Mozilla/5.0 (compatible; chat-switchboard)"


class Failure(Exception):
    """The model is told this."""

    def __init__(self, message: str, *, concerns_admin: bool = False) -> None:
        super().__init__(message)
        self.concerns_admin = concerns_admin


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    location: str | None
    content_type: str
    charset: str | None
    body: bytes


def is_public(host: str) -> bool:
    address = ipaddress.ip_address(host)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    is_site_local = getattr(address, "is_site_local", False)
    return address.is_global and not (address.is_multicast or address.is_reserved or is_site_local)


def _public_socket(address_info: tuple[Any, ...]) -> socket.socket:
    """Checks the very address that is about to be connected to, so a name cannot change in between."""
    family, kind, protocol, _, (host, *_) = address_info
    if not is_public(host):
        raise Failure("This address is on a private network, and no admin has allowed it.")
    return socket.socket(family, kind, protocol)


async def fetch(
    method: str, url: URL, *, may_be_private: bool, resolver: AbstractResolver | None = None, **options: Any
) -> Reply:
    """One hop, on a connection of its own, so that none is reused under another rule."""
    guard = None if may_be_private else _public_socket
    connector = aiohttp.TCPConnector(resolver=resolver, socket_factory=guard, happy_eyeballs_delay=None)
    body = bytearray()
    try:
        async with (
            aiohttp.ClientSession(connector=connector, headers={"User-Agent": USER_AGENT}) as session,
            session.request(method, url, allow_redirects=False, **options) as response,
        ):
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise Failure(f"{url.host} sent more than {MAX_BYTES >> 20} MiB.")
    except aiohttp.ClientConnectorError as error:
        raise Failure(f"{url.host} cannot be reached: {error.os_error}") from None
    except (aiohttp.ClientError, ValueError) as error:
        # The error's own text can quote the request's headers.
        raise Failure(f"The request to {url.host} failed ({type(error).__name__}).") from None
    content_type = response.content_type if "Content-Type" in response.headers else "text/html"
    return Reply(
        response.status, response.headers.get("Location"), content_type, response.charset, bytes(body)
    )
