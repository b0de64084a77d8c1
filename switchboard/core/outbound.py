"""HTTP to addresses that users and extensions choose. Only an origin that an admin entered may be private."""

import io
import ipaddress
import socket
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from yarl import URL

from switchboard.core.errors import BadGateway, Forbidden

MAX_RESPONSE_BYTES = 16 << 20
TIMEOUT_SECONDS = 60
NAT64 = ipaddress.ip_network("64:ff9b::/96")


class PrivateAddress(Forbidden):
    code = "private_address"
    message = gettext_noop(
        "This address is on a private network, which only a URL that an admin entered may reach."
    )


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: dict[str, str]
    body: bytes


def check_base_url(text: str) -> str:
    """Return it without its last slash, or raise ValueError."""
    url = URL(text.strip())
    if url.scheme not in ("http", "https") or not url.host or any(each.isspace() for each in url.host):
        raise ValueError(_("must be a URL that starts with https:// or http://"))
    if url.user or url.password or url.query_string or url.fragment:
        raise ValueError(_("must be a plain URL, with no user name, password, ? or #"))
    return str(url).rstrip("/")


def is_public(host: str) -> bool:
    address = ipaddress.ip_address(host)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    is_site_local = getattr(address, "is_site_local", False)
    return address.is_global and not (address.is_multicast or address.is_reserved or is_site_local)


def _public_socket(address_info: tuple[Any, ...]) -> socket.socket:
    """Checks the very address that is about to be connected to, so a name cannot change in between."""
    family, kind, protocol, _unused, (host, *_unused) = address_info
    if not is_public(host):
        raise PrivateAddress
    return socket.socket(family, kind, protocol)


class Outbound:
    def __init__(self, resolver: AbstractResolver | None = None) -> None:
        self._resolver = resolver
        # Apart, so that a connection opened for a trusted URL is never reused for another.
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def request(
        self,
        method: str,
        url: URL,
        headers: Mapping[str, str],
        body: bytes | None,
        *,
        may_be_private: bool,
        tls: ssl.SSLContext | None = None,
        max_bytes: int = MAX_RESPONSE_BYTES,
    ) -> Reply:
        """One hop. A redirect is returned, for the caller to decide what goes with it."""
        session = self._session(may_be_private)
        try:
            async with session.request(
                method, url, headers=headers, data=body, allow_redirects=False, ssl=tls or True
            ) as response:
                # Unlike a bytearray, it gives up its bytes without copying them.
                content = io.BytesIO()
                async for chunk in response.content.iter_any():
                    content.write(chunk)
                    if content.tell() > max_bytes:
                        raise BadGateway(
                            _("{host} sent more than {limit} MiB.").format(
                                host=url.host, limit=max_bytes >> 20
                            )
                        )
        except TimeoutError:
            raise BadGateway(
                _("{host} did not answer within {limit} s.").format(host=url.host, limit=TIMEOUT_SECONDS)
            ) from None
        except aiohttp.ClientConnectorError as error:
            raise BadGateway(
                _("{host} cannot be reached: {os_error}").format(host=url.host, os_error=error.os_error)
            ) from None
        except aiohttp.ClientError as error:
            # The error's own text can quote the request's headers.
            raise BadGateway(
                _("The request to {host} failed ({kind}).").format(host=url.host, kind=type(error).__name__)
            ) from None
        received = {name.lower(): value for name, value in response.headers.items()}
        return Reply(response.status, received, content.getvalue())

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _session(self, may_be_private: bool) -> aiohttp.ClientSession:
        if may_be_private not in self._sessions:
            guard = None if may_be_private else _public_socket
            self._sessions[may_be_private] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    resolver=self._resolver, socket_factory=guard, happy_eyeballs_delay=None, limit=0
                ),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS),
                headers={"User-Agent": "chat-switchboard"},
            )
        return self._sessions[may_be_private]


client = Outbound()
