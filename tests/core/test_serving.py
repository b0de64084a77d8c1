import re
import stat

import httpx2
import pytest
from jsonschema import Draft202012Validator

from tests.support.client import Client, ok, signed_in
from tests.support.model import Gate, calls, says, thinks
from tests.support.packages import install_own
from tests.support.server import free_port


@pytest.mark.parametrize("forwarded", ["/chat", ""], ids=["proxy keeps the prefix", "proxy strips it"])
def test_mounted_under_a_prefix(new_server, forwarded):
    server = new_server(port=free_port(), SWITCHBOARD_PUBLIC_URL="http://chat.test/chat/")
    assert server.setup_link.startswith("http://chat.test/chat/setup?token=")
    url = server.url + forwarded
    user = Client(url, server.run("create_token", "someone", "--create-user").stdout.strip())

    assert httpx2.get(f"{url}/").headers["location"] == "/chat/login?next=/chat/"
    assert httpx2.get(f"{url}/admin/").headers["location"].startswith("/chat/admin/login/")
    login = httpx2.get(f"{url}/login")
    assert "Path=/chat" in login.headers["set-cookie"]
    stylesheet = re.search(r'href="/chat(/static/[^"]+\.css)"', login.text)[1]
    assert "immutable" in httpx2.get(url + stylesheet).headers["cache-control"]
    ok(install_own(user))
    assert ok(user.get("extensions"))["results"][0]["entry_url"].startswith("/chat/api/v1/extensions/")
    assert user.ask(user.new_chat(), "Hello")["status"] == "complete"
    assert user.socket(origin="http://chat.test").expect("user.presence")
    assert ok(user.get(f"{url}/v1/models"))["data"]


def test_the_data_folder_is_private(server):
    assert stat.S_IMODE(server.data_dir.stat().st_mode) == 0o700
    assert stat.S_IMODE((server.data_dir / "secret_key").stat().st_mode) == 0o600


def test_a_port_in_use_is_a_clear_error_and_disturbs_nothing(server, user, model):
    model.script([says("Undisturbed"), gate := Gate()])
    socket = user.socket()
    answer = socket.ask("Hello", model.id)

    done = server.run("serve", "--port", server.port, check=False)

    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "already in use" in done.stderr
    gate.open()
    assert socket.ending(answer)["status"] == "complete"


def test_a_second_server_on_the_same_data_is_refused_and_disturbs_nothing(server, user, model):
    model.script([says("Undisturbed"), gate := Gate()])
    socket = user.socket()
    answer = socket.ask("Hello", model.id)

    done = server.run("serve", "--port", 0, check=False)

    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "already running" in done.stderr
    gate.open()
    assert socket.ending(answer)["status"] == "complete"


def test_the_schema_is_valid_and_has_no_gaps(server):
    schema = server.run("spectacular", "--validate", "--fail-on-warn").stdout

    assert "/api/v1/tool-calls/{id}/decision" in schema


def test_real_replies_fit_the_schema(user, model):
    schema = ok(user.get("schema", params={"format": "json"}))
    model.script([thinks("Hm."), calls("missing", {"a": 1})], says("Done."))
    chat = user.new_chat()
    answer = user.ask(chat, "Hello", model.id)
    replies = {("post", "conversations/{id}/messages"): answer}
    for path in ("me", "tokens", "models", "extensions", "conversations", "conversations/{id}/messages"):
        replies["get", path] = ok(user.get(path.format(id=chat)))

    for (method, path), reply in replies.items():
        described = schema["paths"][f"/api/v1/{path}"][method]["responses"]["200"]["content"][
            "application/json"
        ]
        Draft202012Validator({**described["schema"], "components": schema["components"]}).validate(reply)
    shapes = schema["components"]["schemas"]
    assert answer.keys() == shapes["Message"]["properties"].keys()
    assert answer["parts"][1].keys() == shapes["ToolCallPart"]["properties"].keys()


def test_every_admin_list_opens_for_an_admin_and_not_for_a_user(server, admin, user, model):
    browser = signed_in(server.url, admin.username, admin.password)
    lists = set(re.findall(r'href="(/admin/\w+/\w+/)"', browser.get("/admin/").text))

    assert {"/admin/accounts/user/", "/admin/accounts/apitoken/", "/admin/extensions/extension/"} <= lists
    assert {browser.get(path, follow_redirects=True).status_code for path in lists} == {200}
    outsider = signed_in(server.url, user.username, user.password)
    assert outsider.get("/admin/", follow_redirects=True).status_code == 403
