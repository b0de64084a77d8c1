"""Several processes as one installation."""

from concurrent.futures import ThreadPoolExecutor

import httpx2
import psutil
import pytest
from playwright.sync_api import expect

from tests.chat.routing.support import v1
from tests.services.scale.nginx import nginx
from tests.services.scale.support import MODEL, add_vendor, client_of, tokens_for, workers_of
from tests.support.client import Client, ok, refusal
from tests.support.model import Gate, calls, fails, says
from tests.support.packages import write_package
from tests.support.server import eventually, free_port

PROBE = """Extensions.register({ id: "probe", init(ctx) {
    let runs = 0;
    ctx.tools.handle("probe", () => `run ${++runs} in ${typeof importScripts}`);
} });"""


def test_a_tab_behind_nginx_runs_and_approves_tools_for_either_process(
    new_server, new_tab, shared, vendor, tmp_path
):
    public = f"https://switchboard.test:{(port := free_port())}/chat"
    servers = [new_server(**shared, port=free_port(), SWITCHBOARD_PUBLIC_URL=f"{public}/") for _ in range(2)]
    first = servers[0]
    add_vendor(first, vendor)
    asks = {"tools": [{"name": "probe"}], "permissions": ["api:GET /api/v1/me"]}
    first.run("install_extension", write_package(tmp_path, PROBE, id="probe", **asks))
    vendor.behave = lambda _, request: {"user": calls("probe"), "tool": says("Done")}[
        request["messages"][-1]["role"]
    ]
    with nginx(tmp_path, port, servers):
        tab = new_tab(public, ignore_https_errors=True)
        tab.page.goto(first.setup_link)
        tab.create_admin()
        (token,) = first.run("create_token", "ada").stdout.split()
        tab.open().ask("Use it", until="awaiting_approval")
        tab.button("Allow once").click()
        tab.wait_until("complete")
        assert tab.tool_result() == "run 1 in function"

        # Whichever process has the tab's socket, one of these turns begins on the other.
        for number, server in enumerate(servers, 2):
            assert client_of(server, token).ask(tab.chat, "Again", MODEL)["status"] == "awaiting_approval"
            expect(tab.answers).to_have_count(number)
            tab.button("Allow once").click()
            tab.wait_until("complete")
            assert tab.tool_result() == f"run {number} in function"
        tab.page.reload()
        expect(tab.answers).to_have_count(3)
        assert tab.page.url.startswith(f"{public}/c/")
    assert "Traceback" not in "".join(server.log for server in servers)
    assert "no issues" in first.run("check", "--deploy", "--fail-level", "WARNING").stdout


def test_chat_and_tools_go_on_where_the_proxy_blocks_websockets(new_server, new_tab, shared, tmp_path):
    public = f"https://switchboard.test:{(port := free_port())}/chat"
    servers = [new_server(**shared, port=free_port(), SWITCHBOARD_PUBLIC_URL=public) for _ in range(2)]
    with nginx(tmp_path, port, servers, **{"proxy_set_header Upgrade $http_upgrade;": ""}):
        tab = new_tab(public, ignore_https_errors=True)
        tab.page.goto(servers[0].setup_link)
        tab.create_admin()
        expect(tab.page.get_by_text("WebSockets are blocked")).to_be_visible()
        tab.send("Hello")
        expect(tab.text).to_have_text("Hello")
        assert tab.call("calculate", '{"expression": "6*7"}') == "42"
    assert "Traceback" not in "".join(server.log for server in servers)


def test_processes_agree_on_turns_keys_budgets_and_access(new_server, shared, vendor, tmp_path):
    first, second = new_server(**shared), new_server(**shared)
    add_vendor(first, vendor)
    first.run("install_extension", write_package(tmp_path, id="ops", tools=[{"name": "look"}]))
    (token,) = tokens_for(first, "ada")
    here, there = client_of(first, token), client_of(second, token)

    tab = there.socket()
    tab.offer("ops", "look")
    replies = iter([calls("look"), [says("Seen"), Gate()]])
    vendor.behave = lambda *_: next(replies)
    answer = here.socket().ask("Look", MODEL)
    tab.answer(tab.expect("tool.call.*"), result="from the other process")
    tab.expect("chat.message.delta", text="Seen")
    stopped = ok(there.post(f"messages/{answer['id']}/stop"))
    assert (stopped["status"], stopped["parts"][0]["result"]) == ("stopped", "from the other process")

    vendor.behave = lambda key, _: says("Hi") if key else fails(429, "Slow down", {"Retry-After": "600"})
    ok(v1(here, MODEL))
    # This reaches the other process after the key's state has, by the same beat.
    ok(here.put("admin/extensions/ops", json={"is_enabled": False}))
    tab.expect("extension.changed")
    ok(v1(there, MODEL))
    assert vendor.used[-3:] == [0, 1, 1]

    made = ok(here.post("tokens", json={"name": "Racer"}))
    ok(here.post("admin/budgets", json={"token": made["id"], "unit": "tokens", "limit": 100}))
    ok(here.put("admin/extensions/ops", json={"is_enabled": True}))
    tab.expect("extension.changed")
    racers = [Client(server.url, made["token"]) for server in (first, second)]
    with ThreadPoolExecutor(50) as threads:
        statuses = sorted(threads.map(lambda number: v1(racers[number % 2], MODEL).status_code, range(50)))
    assert statuses == [200] * 7 + [402] * 43

    ok(here.delete(f"tokens/{made['id']}"))
    eventually(lambda: racers[1].get("me").status_code == 401)
    assert not list((tmp_path / "shared").glob("*.sqlite3"))
    assert "Traceback" not in first.log + second.log


def test_workers_let_their_turns_finish_and_do_not_outlive_their_supervisor(new_server, shared, vendor):
    server = new_server(**shared, arguments=["--workers", "2"], SWITCHBOARD_STOP_SECONDS="20")
    add_vendor(server, vendor)
    user = client_of(server, *tokens_for(server, "ada"))
    vendor.replies = {0: [says("Be"), gate := Gate(), says("gun")]}
    socket = user.socket()
    answer = socket.ask("Hello", MODEL)
    socket.expect("chat.message.delta")
    workers = workers_of(server)
    server.process.terminate()
    eventually(lambda: len(workers_of(server)) == 1)
    with pytest.raises(httpx2.ConnectError):
        httpx2.get(f"{server.url}/healthz", trust_env=False)
    gate.open()
    assert socket.ending(answer)["content"] == "Begun"
    assert server.process.wait(20) == 0

    server.start()
    assert refusal(Client(server.url, "sb-wrong").get("me")) == (401, "not_authenticated")
    workers = eventually(lambda: len(found := workers_of(server)) == 2 and found)
    server.process.kill()
    eventually(
        lambda: not [each for each in workers if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]
    )
