import socket

import pytest
from aiohttp.abc import AbstractResolver
from yarl import URL

from switchboard.core.outbound import Outbound, PrivateAddress, is_public
from tests.support.loop import run
from tests.support.service import Service


class ToLoopback(AbstractResolver):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        return [
            {
                "hostname": host,
                "host": "127.0.0.1",
                "port": port,
                "family": socket.AF_INET,
                "proto": 0,
                "flags": 0,
            }
        ]

    async def close(self):
        pass


@pytest.mark.parametrize("host", ["looks-public.test", "127.0.0.1", "[::ffff:127.0.0.1]"])
def test_the_resolved_address_is_what_is_checked(host):
    async def ask(service):
        client = Outbound(ToLoopback())
        try:
            trusted = URL(f"http://looks-public.test:{service.port}/trusted")
            assert (await client.request("GET", trusted, {}, None, may_be_private=True)).body == b"ok"
            with pytest.raises(PrivateAddress):
                await client.request(
                    "GET", URL(f"http://{host}:{service.port}/"), {}, None, may_be_private=False
                )
        finally:
            await client.close()

    with Service() as service:
        run(ask(service))

    assert [request.path for request in service.requests] == ["/trusted"]


def test_which_addresses_count_as_public():
    """Only classified; nothing is sent to any of them."""
    private = "0.0.0.0 10.1.2.3 100.64.0.1 169.254.1.1 172.16.0.1 192.168.0.1 224.0.0.1"
    private += " :: ::1 fd00::1 fe80::1 fec0::1"
    embedded = "::ffff:10.1.2.3 64:ff9b::a01:203 2002:a01:203:: ::10.1.2.3"

    assert [each for each in f"{private} {embedded}".split() if is_public(each)] == []
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]))
