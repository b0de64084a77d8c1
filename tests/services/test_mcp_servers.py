"""The MCP project's own servers, installed on first use."""

import json
import os
import re
import subprocess
import sys
from contextlib import nullcontext

import pytest
from playwright.sync_api import expect

from extensions.models import Extension
from tests.browser.conftest import browser, new_tab, tab  # noqa: F401
from tests.support.client import ok
from tests.support.mcp import Remote, add_server, call, offered
from tests.support.model import calls, says
from tests.support.server import ROOT

CACHE = ROOT / ".cache" / "mcp-servers"


def from_npm(name, version):
    """Return the command that runs it."""
    folder = CACHE / f"{name}-{version}"
    if not (folder / "installed").exists():
        install = ["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run([*install, f"@modelcontextprotocol/{name}@{version}"], check=True)
        (folder / "installed").touch()
    return ["node", str(folder / "node_modules" / "@modelcontextprotocol" / name / "dist" / "index.js")]


def from_pypi(name, version):
    folder, uv = CACHE / f"{name}-{version}", [sys.executable, "-m", "uv"]
    if not (folder / "bin" / name).exists():
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
        subprocess.run([*uv, "pip", "install", "--python", folder, f"{name}=={version}"], check=True)
    return [str(folder / "bin" / name)]


def everything():
    return from_npm("server-everything", "2026.8.31")


def everything_over_http():
    return Remote(lambda _: [*everything(), "streamableHttp"], lambda port: os.environ | {"PORT": port})


@pytest.fixture(autouse=True)
def leave_no_extensions(server):
    yield
    Extension.objects.filter(slug__startswith="test-").delete()


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_server_everything(transport, admin, user, model):
    with everything_over_http() if transport == "http" else nullcontext() as remote:
        add_server(admin, remote.url if remote else {"command": [*everything(), "stdio"]})
        assert call(user, model, "echo", message="héllo")["result"] == "Echo: héllo"
        assert call(user, model, "get-tiny-image")["images"][0].startswith("data:image/png;base64,")
        weather = call(user, model, "get-structured-content", location="Chicago")
        assert "temperature" in json.loads(weather["result"])
        assert "demo://" in call(user, model, "get-resource-links", count=2)["result"]

        socket = user.socket()
        model.script(calls("trigger-long-running-operation", {"duration": 30, "steps": 100}), says("Done."))
        answer = socket.ask("Go", model.id)
        assert socket.expect("chat.message.progress")["total"] == 100
        ok(user.post(f"messages/{answer['id']}/stop"))
        assert socket.ending(answer)["status"] == "stopped"


def test_a_forgotten_session_is_opened_again_unnoticed(admin, user, model):
    with everything_over_http() as remote:
        add_server(admin, remote.url)
        assert call(user, model, "echo", message="before")["result"] == "Echo: before"
        remote.stop()
        remote.start()
        assert call(user, model, "echo", message="after")["result"] == "Echo: after"


def test_users_do_not_share_a_session(admin, user, stranger, model):
    with everything_over_http() as remote:
        add_server(admin, remote.url)
        results = [call(each, model, "toggle-simulated-logging")["result"] for each in (user, stranger, user)]
        assert [each.split()[0] for each in results] == ["Started", "Started", "Stopped"]


def test_mcp_server_time(admin, user, model):
    add_server(admin, {"command": from_pypi("mcp-server-time", "2026.10.19")})
    assert {"get_current_time", "convert_time"} <= set(offered(user, model))
    zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
    assert "T21:00:00+09:00" in call(user, model, "convert_time", time="12:00", **zones)["result"]
    assert call(user, model, "get_current_time", timezone="Nowhere")["is_error"]


def test_the_official_app_renders_and_calls_its_tool(admin, tab):  # noqa: F811
    add_server(admin, {"command": [*from_npm("server-basic-vanillajs", "2.0.3"), "--stdio"]})
    tab.open().start("call get-time {}")
    tab.button("Allow once").click()
    tab.wait_until("complete")
    app = tab.page.frame_locator(".mcp-app iframe")
    shown = app.locator("#server-time")
    expect(shown).to_have_text(first := tab.tool_result())

    app.get_by_role("button", name="Get Server Time").click()
    tab.button("Allow once").click()
    expect(shown).not_to_have_text(first)
    expect(shown).to_have_text(re.compile(r"^\d{4}-\d\d-\d\dT"))
