"""What a request looked like to its client, before any proxy had it."""

from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any

from django.conf import settings


def unwrap(scope: Any) -> None:
    if settings.IS_HTTPS:
        # This server speaks no TLS itself, so a proxy did.
        scope["scheme"] = "wss" if scope["type"] == "websocket" else "https"
    if not (scope.get("client") and _is_trusted(scope["client"][0])):
        return
    hops = b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-for")
    # Each proxy appends whom it heard from. All before the last of those is the client's own claim.
    for hop in reversed(hops.decode("latin-1").split(",")[-settings.PROXY_COUNT :]):
        if not (address := _address(hop.strip())):
            return
        scope["client"] = [str(address), 0]


def _address(text: str) -> IPv4Address | IPv6Address | None:
    # Some proxies add the port.
    host = (
        text[1:].partition("]")[0]
        if text.startswith("[")
        else text.rpartition(":")[0]
        if text.count(":") == 1
        else text
    )
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


@lru_cache(1024)
def _is_trusted(peer: str) -> bool:
    address = _address(peer)
    return bool(address and any(address in network for network in settings.TRUSTED_PROXIES))
