"""Brave and Tavily are stand-ins here. tests/services has a real Searx."""

import gzip
import importlib
import json
import socket

import pytest
from aiohttp.abc import AbstractResolver
from hypothesis import given, strategies
from yarl import URL

from extensions.governance import BUNDLED
from extensions.models import Extension
from switchboard.core import outbound
from tests.extensions.sidecar.support import faults_of, offered, use, web_search_on
from tests.support.loop import run
from tests.support.server import eventually
from tests.support.service import Service

pytestmark = pytest.mark.bundled

JSON, HTML = {"Content-Type": "application/json"}, {"Content-Type": "text/html"}
STORY = (
    "The café by the lighthouse opens at dawn, and its keeper has written down every ship since 1921. " * 4
)
PAGE = f"""<html><head><title>The keeper</title><script>track()</script></head><body>
<nav><a href="/">Home</a> <a href="/shop">Buy now</a></nav>
<article><h1>The keeper</h1><p>{STORY}</p></article>
</body></html>"""
BRAVE_PATH = "/res/v1/web/search?q=fish+%26+chips&count=2&text_decorations=false"
FOUND = [{"title": "Fish & chips", "url": "https://example.org/fish"}]


@pytest.fixture
def configure(admin):
    with web_search_on(admin) as change:
        yield change


@pytest.fixture
def site():
    with Service() as service:
        yield service


@pytest.fixture
def read(user, model, configure, site):
    configure(private_origins=f"https://wiki.invalid\r\n {site.url}/ \r\n")
    return lambda path, **args: use(user, model, "read_page", url=site.url + path, **args)


@pytest.fixture(scope="module")
def bundled():
    """Imports one of the sidecar's modules."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BUNDLED / "web-search")
        yield importlib.import_module


def test_it_is_off_until_an_admin_switches_it_on(user, model):
    assert not Extension.objects.get(slug="web-search").is_enabled
    assert "web_search" not in offered(user, model)


def test_it_searches_with_brave(user, model, configure, site):
    hits = [{"title": "Fish &amp; chips", "url": FOUND[0]["url"], "description": "It&#x27;s hot."}]
    site.replies[BRAVE_PATH] = (200, JSON, json.dumps({"type": "search", "web": {"results": hits}}).encode())
    configure(service="Brave", brave_url=site.url, brave_key="BSA-123456")

    call = use(user, model, "web_search", query="fish & chips", count=2)

    assert call["result"] == "[1] Fish & chips\nhttps://example.org/fish\nIt's hot."
    assert (call["sources"], call["was_asked"]) == (FOUND, False)
    assert site.requests[0].headers["x-subscription-token"] == "BSA-123456"
    site.replies[BRAVE_PATH] = (200, JSON, b'{"type": "search"}')
    assert use(user, model, "web_search", query="fish & chips", count=2)["result"] == "Nothing was found."


def test_it_searches_with_tavily(user, model, configure, site):
    hits = [FOUND[0] | {"content": "Hot.", "score": 0.9}, {"title": "Bad", "url": "javascript:alert(1)"}]
    site.replies["/search"] = (200, JSON, json.dumps({"results": hits}).encode())
    configure(service="Tavily", tavily_url=site.url, tavily_key="tvly-123456")

    call = use(user, model, "web_search", query="fish")

    assert (call["sources"], "javascript" in call["result"]) == (FOUND, False)
    assert site.requests[0].headers["authorization"] == "Bearer tvly-123456"
    assert json.loads(site.requests[0].body) == {"query": "fish", "max_results": 5}


def test_the_admin_learns_why_a_search_failed_and_nobody_sees_the_key(user, model, configure, site):
    assert "“SearXNG address”" in use(user, model, "web_search", query="fish")["result"]
    configure(service="Tavily", tavily_url=site.url, tavily_key="tvly-123456")
    assert "not in Tavily's format" in use(user, model, "web_search", query="fish")["result"]
    site.replies["/search"] = (401, JSON, b'{"detail": {"error": "Unauthorized: tvly-123456"}}')

    assert "Unauthorized: [secret]" in use(user, model, "web_search", query="fish")["result"]

    eventually(lambda: any("Unauthorized: [secret]" in each for each in faults_of("web-search")))


def test_a_key_does_not_follow_its_service_to_a_new_address(user, model, configure, site):
    configure(service="Tavily", tavily_key="tvly-123456")
    configure(tavily_url=site.url)

    assert "“Tavily API key”" in use(user, model, "web_search", query="fish")["result"]
    assert site.requests == []


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        (HTML, PAGE.encode()),
        ({"Content-Type": "text/html; charset=windows-1252"}, PAGE.encode("cp1252")),
        (HTML, PAGE.replace("<head>", '<head><meta charset="iso-8859-1">').encode("latin-1")),
        ({"Content-Type": "text/html; charset=nonsense"}, PAGE.encode("utf-8-sig")),
        ({"Content-Encoding": "gzip"}, gzip.compress(PAGE.encode())),
    ],
    ids=["utf-8", "header", "meta", "bom", "gzip"],
)
def test_a_page_is_read_as_clean_text_once_the_user_allows_it(read, site, headers, body):
    site.replies |= {"/old": (301, {"Location": "/story"}, b""), "/story": (200, headers, body)}

    call = read("/old")

    assert STORY.strip() in call["result"]
    assert not any(clutter in call["result"] for clutter in ("Buy now", "track()", "<p>"))
    assert (call["sources"], call["was_asked"]) == (
        [{"title": "The keeper", "url": f"{site.url}/story"}],
        True,
    )


def test_a_long_text_is_read_in_parts(read, site):
    site.replies["/log"] = (200, {"Content-Type": "text/plain"}, b"a" * 20_000 + b"the end")

    assert read("/log")["result"].endswith(
        "a\n\n[7 more characters. To read on, call again with start=20000.]"
    )
    assert read("/log", start=20_000)["result"].endswith("\n\nthe end")


def test_what_cannot_be_read_is_named(user, model, read, site):
    causes = {
        "status 404": (404, HTML, PAGE.encode()),
        "of the type image/png": (200, {"Content-Type": "image/png"}, b"\x89PNG"),
        "more than 5 MiB": (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(100 << 20), 1)),
        "redirects more than 5 times": (302, {"Location": "/page"}, b""),
        "start with https://": (302, {"Location": "file:///no-such-file"}, b""),
        "no text": (200, HTML, b"<html><body><script>draw()</script></body></html>"),
    }
    for cause, reply in causes.items():
        site.replies["/page"] = reply
        call = read("/page")
        assert (call["is_error"], cause in call["result"]) == (True, True), call["result"]


def test_a_private_address_is_refused_on_every_hop_unless_its_origin_is_listed(user, model, read, site):
    with Service() as unlisted:
        site.replies["/leave"] = (302, {"Location": unlisted.url}, b"")

        assert "private network" in use(user, model, "read_page", url=unlisted.url)["result"]
        assert "private network" in read("/leave")["result"]
        assert unlisted.requests == []


def test_a_name_that_resolves_to_a_private_address_is_refused(bundled, site):
    class ToLoopback(AbstractResolver):
        async def resolve(self, host, port=0, family=0):
            found = {"host": "127.0.0.1", "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}
            return [{"hostname": host, **found}]

        async def close(self):
            pass

    fetching, url = bundled("fetching"), URL(f"http://innocent.invalid:{site.port}/")

    with pytest.raises(fetching.Failure, match="private network"):
        run(fetching.fetch("GET", url, may_be_private=False, resolver=ToLoopback()))
    assert site.requests == []
    assert run(fetching.fetch("GET", url, may_be_private=True, resolver=ToLoopback())).body == b"ok"


@given(strategies.ip_addresses(), strategies.sampled_from(["", "::ffff:", "64:ff9b::"]))
def test_it_takes_the_same_addresses_for_public_as_the_server_does(bundled, address, prefix):
    host = f"{prefix if address.version == 4 else ''}{address}"

    assert bundled("fetching").is_public(host) == outbound.is_public(host)
