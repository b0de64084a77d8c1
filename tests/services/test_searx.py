"""web-search against a real Searx, whose one engine reads this test's own pages."""

import json
import socket

import pytest

from tests.extensions.sidecar.support import use, web_search_on
from tests.services.programs import find_program, running
from tests.support.server import free_port
from tests.support.service import Service

HTML = {"Content-Type": "text/html; charset=utf-8"}
STORY = "Tides turn twice a day at the Åland lighthouse, and the keeper writes each of them down. " * 4
INDEX = """<ul>
<li><a href="/tides">Tide tables</a><p>When the tide turns &amp; why.</p></li>
<li><a href="/birds">Sea birds</a><p>What flies past.</p></li>
</ul>"""
ASSETS = "/usr/share/python3-searx"


def settings_for(port, site):
    """Whole, so that none of the default engines is loaded."""
    engine = {"name": "own", "shortcut": "o", "engine": "xpath", "categories": "general", "enable_http": True}
    paths = {"results_xpath": "//li", "url_xpath": "./a/@href", "title_xpath": "./a", "content_xpath": "./p"}
    return {
        "general": {"debug": False, "instance_name": "test"},
        "brand": {},
        "search": {"safe_search": 0, "autocomplete": "", "default_lang": "", "ban_time_on_fail": 0}
        | {"max_ban_time_on_fail": 0, "prefer_configured_language": False},
        "server": {"port": port, "bind_address": "127.0.0.1", "secret_key": "test", "base_url": False}
        | {"image_proxy": False, "http_protocol_version": "1.0", "method": "POST"},
        "ui": {"static_path": f"{ASSETS}/static", "templates_path": f"{ASSETS}/templates"}
        | {"default_theme": "oscar", "default_locale": ""},
        "outgoing": {"request_timeout": 10.0},
        "engines": [engine | paths | {"search_url": f"{site.url}/find?q={{query}}"}],
        "locales": {"en": "English"},
        "doi_resolvers": {"none": f"{site.url}/"},
        "default_doi_resolver": "none",
    }


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def site(admin, tmp_path):
    """The pages, with web-search set to a Searx that searches them."""
    program, port, settings = find_program("searx-run", "searx"), free_port(), tmp_path / "settings.yml"
    with Service() as site, web_search_on(admin) as configure:
        settings.write_text(json.dumps(settings_for(port, site)))
        configure(searxng_url=f"http://127.0.0.1:{port}/", private_origins=site.url)
        with running([program], lambda: is_listening(port), env={"SEARX_SETTINGS_PATH": str(settings)}):
            yield site


def test_a_model_searches_and_reads_what_it_found(user, model, site):
    page = f"<html><title>Tide tables</title><body><article><p>{STORY}</p></article></body></html>"
    site.replies["/find?q=tides"] = (200, HTML, INDEX.encode())
    site.replies["/tides"] = (200, HTML, page.encode())

    search = use(user, model, "web_search", query="tides")
    assert search["sources"] == [
        {"title": "Tide tables", "url": f"{site.url}/tides"},
        {"title": "Sea birds", "url": f"{site.url}/birds"},
    ]
    assert "When the tide turns & why." in model.requests[-1]["messages"][-1]["content"]

    reading = use(user, model, "read_page", url=search["sources"][0]["url"])
    assert (STORY.strip() in reading["result"], reading["sources"]) == (True, search["sources"][:1])


def test_a_query_is_never_a_command_and_a_failed_engine_is_no_empty_result(user, model, site):
    site.replies["/find?q=o"] = (200, HTML, INDEX.encode())
    site.replies["/find?q=broken"] = (500, HTML, b"")

    assert len(use(user, model, "web_search", query="!o", count=1)["sources"]) == 1
    assert use(user, model, "web_search", query="unheard")["result"] == "Nothing was found."
    assert "engines failed: own" in use(user, model, "web_search", query="broken")["result"]
