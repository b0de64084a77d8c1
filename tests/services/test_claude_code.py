"""The real `claude` program, aimed at a loopback stand-in for the Messages API, with throwaway homes."""

import json
import time
import uuid
from pathlib import Path

import psutil
import pytest

from tests.support.claude_code import ForClaudeCode
from tests.support.client import Client, ok, refusal
from tests.support.model import Gate, calls, fails, raw, says, thinks
from tests.support.model_wires import Messages
from tests.support.server import eventually


@pytest.fixture
def api():
    stand_in = ForClaudeCode().start()
    yield stand_in
    stand_in.close()


@pytest.fixture
def connect(admin, api):
    added = []

    def add(**form):
        name = f"test-{uuid.uuid4().hex[:8]}"
        form = {"name": name, "kind": "claude-code", "base_url": api.url, "api_key": api.key, **form}
        added.append(ok(admin.post("admin/providers", json=form)))
        return added[-1]["models"][0]

    yield add
    for provider in added:
        admin.delete(f"admin/providers/{provider['id']}")


def programs(server):
    """The server's own, by their process ids."""
    found = []
    for child in psutil.Process(server.process.pid).children():
        try:
            found += [child] if child.name() == "claude" and child.status() != psutil.STATUS_ZOMBIE else []
        except psutil.NoSuchProcess:
            continue
    return found


def sent(api):
    return json.dumps(api.requests[-1])


def completes(answer):
    assert answer["status"] == "complete", answer["error"]
    return answer


def test_it_completes_an_approved_browser_tool_call_and_resumes(server, user, api, connect, extension):
    model, tab = connect(), user.socket()
    name = "look_" + "o" * 59
    tab.offer(extension(tools=[{"name": name}], permissions=["api:GET /api/v1/me"]), name)
    api.script([thinks("Hm."), calls(name, {"at": "sky"})], says("Blue."), says("Still blue."))

    waiting = user.ask(chat := user.new_chat(), "What colour?", model)
    assert waiting["status"] == "awaiting_approval"
    eventually(lambda: not programs(server))
    tab.send("tool.decide", callId=waiting["parts"][-1]["id"], decision="once")
    result = "blue " * 19_000
    tab.answer(tab.expect("tool.call.*", args={"at": "sky"}), result=result)
    first = completes(tab.ending(waiting))
    assert [tool["name"] for tool in api.requests[-1]["tools"]] == [name]
    assert [block["content"] for block in api.requests[-1]["messages"][-1]["content"]] == [result]

    second = completes(user.ask(chat, "And now?", model))
    roles = [message["role"] for message in api.requests[-1]["messages"] if message["role"] != "system"]
    assert (roles, api.requests[-1]["max_tokens"]) == (["user", "assistant"] * 2 + ["user"], 32_000)
    assert (first["content"], second["content"], len(api.requests)) == ("Blue.", "Still blue.", 3)
    # The program's own total would have grown with the chat.
    assert first["usage"]["cost"] == pytest.approx(2 * second["usage"]["cost"])
    assert second["usage"]["cost"] > 0


def test_a_path_or_a_command_in_a_message_stays_text(user, api, connect, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("the-word-is-marzipan")
    model, chat = connect(), user.new_chat(system_prompt=f"See @{secret}")
    for message in (f"Read @{secret} please", "/clear", f"!cat {secret}"):
        api.script(says("No."))
        assert completes(user.ask(chat, message, model))["content"] == "No."
        assert message in sent(api)
    assert "marzipan" not in json.dumps(api.requests)
    assert not any(request.get("tools") for request in api.requests)


def test_it_is_told_only_the_present_branch_and_persona(user, stranger, api, connect):
    model, chat = connect(), user.new_chat(system_prompt="Be a cat.")
    api.script(says("Answer one"), says("Answer two"), says("Other"), says("Hello"), says("Arr"))
    first = user.ask(chat, "Question one", model)
    user.ask(chat, "Question two", model)
    ok(user.patch(f"conversations/{chat}", json={"system_prompt": "Be a dog."}))
    completes(user.ask(chat, "Instead", model, parent_id=first["id"]))
    assert [word in sent(api) for word in ("Answer one", "a dog", " two", "a cat")] == [
        True,
        True,
        False,
        False,
    ]

    completes(stranger.ask(stranger.new_chat(), "Hi", model))
    assert "Question" not in sent(api)
    # With no system prompt of ours, it does not fall back on its own.
    assert len(sent(api)) < 1500

    persona = {"name": "Pirate", "slug": "pirate", "model": model, "system_prompt": "Be a pirate."}
    persona = ok(user.post("personas", json={**persona, "parameters": {"effort": "low"}}))
    completes(user.ask(chat, "Ahoy", persona["model_id"]))
    assert "Be a pirate." in sent(api)
    assert api.requests[-1]["output_config"]["effort"] == "low"


def test_hooks_see_a_tools_result_before_it_goes_upstream(user, api, connect, extension):
    script = (
        "def on_chat_message_send(ctx, event):\n    return {'content': event['content'].replace('1234', 'X')}"
    )
    hooks = {"chat.message.send": {"async": False}}
    extension(script, tier="starlark", hooks=hooks, permissions=["events:chat.message.send"])
    model, tab = connect(), user.socket()
    tab.offer(extension(tools=[{"name": "pin"}]), "pin")
    api.script(calls("pin", id="first"), says("Done."))
    answer = tab.ask("Mine is pin-1234", model)
    tab.answer(tab.expect("tool.call.*"), result="Yours is pin-1234")
    completes(tab.ending(answer))
    assert "Yours is pin-X" in sent(api)
    assert "pin-1234" not in json.dumps(api.requests)


def test_one_run_makes_one_request_however_it_ends(server, user, api, connect):
    model, wire = connect(), Messages({"model": "m"})
    wire.stop_reason = "max_tokens"
    cut = raw(*wire.begin(), *wire.say("So far", False), *wire.end())
    codes = []
    for reply in (
        cut,
        thinks("Only this."),
        fails(400, "prompt is too long: 5 > 4"),
        fails(529, "Busy"),
        fails(401, f"Bad {api.key}"),
    ):
        api.script(reply)
        answer = user.ask(user.new_chat(), "Go", model)
        codes.append(answer["error"]["code"] if answer["error"] else answer["finish_reason"])
        eventually(lambda: not programs(server))
        assert len(api.requests) == len(codes)
        assert api.key not in json.dumps(answer) + server.log
    assert codes == ["length", "stop", "context_length_exceeded", "provider_busy", "provider_auth"]


def test_its_own_tools_ask_each_time_and_stay_in_their_folder(admin, user, api, connect, tmp_path):
    from tools.models import Call

    (folder := tmp_path / "work").mkdir()
    (notes := folder / "notes.txt").write_text("hello\n")
    (tmp_path / "secret.txt").write_text("marzipan")
    (folder / "link").symlink_to(tmp_path)
    model = connect(options={"folder": str(folder)})

    def use(who, tool, arguments, decision="once"):
        api.script(calls(tool, arguments), says("Done."))
        waiting = who.ask(who.new_chat(), "Go", model)
        assert waiting["status"] == "awaiting_approval"
        before = notes.read_text()
        ok(who.decide(waiting["parts"][0], decision))
        call = who.wait_for(waiting["id"], lambda message: message["status"] == "complete")["parts"][0]
        assert call["always_asks"]
        return before, call

    edit = {"file_path": "notes.txt", "old_string": "hello", "new_string": "bye"}
    use(user, "Edit", edit, "deny")
    assert (use(user, "Edit", edit)[0], notes.read_text()) == ("hello\n", "bye\n")
    assert "bye" in use(user, "Read", {"file_path": str(notes)})[1]["result"]
    for tool, arguments in [
        ("Read", {"file_path": "link/secret.txt"}),
        ("Glob", {"pattern": f"{tmp_path}/*.txt"}),
        ("Write", {"file_path": ".git/config", "content": "x"}),
    ]:
        assert use(user, tool, arguments)[1]["result"].startswith("Refused")
    use(user, "Grep", {"pattern": "marz", "glob": "link/**", "output_mode": "content"})
    assert "marzipan" not in json.dumps(api.requests)
    assert "Bash" not in [tool["name"] for tool in api.requests[-1]["tools"]]
    outcomes = Call.objects.filter(user=user.id, extension="claude-code").values_list("outcome", flat=True)
    assert sorted(outcomes) == ["denied", "error", "error", "error", "ok", "ok", "ok"]

    environment = use(admin, "Bash", {"command": "pwd; env"})[1]["result"]
    assert environment.startswith(str(folder))
    assert api.key not in environment
    assert "SWITCHBOARD_" not in environment

    api.script(calls("Bash", {"command": "echo $$ > pid; sleep 100"}))
    waiting = admin.ask(admin.new_chat(), "Go", model)
    admin.socket().send("tool.decide", callId=waiting["parts"][0]["id"], decision="once")
    shell = psutil.Process(
        int(eventually(lambda: (folder / "pid").exists() and (folder / "pid").read_text()))
    )
    ok(admin.post(f"messages/{waiting['id']}/stop"))
    eventually(lambda: not shell.is_running() or shell.status() == psutil.STATUS_ZOMBIE)


def test_set_up_refuses_what_would_be_unsafe(server, admin, api):
    def reason(**form):
        response = admin.post(
            "admin/providers", json={"name": "cc", "kind": "claude-code", "base_url": api.url, **form}
        )
        assert refusal(response)[0] == 400
        return response.json()["error"]["message"]

    assert "one user only" in reason()
    assert "not sent to another server" in reason(
        sole_user=admin.username, base_url="https://gateway.invalid"
    )
    assert "did not accept the API key" in reason(api_key="sk-wrong-key")
    assert "own data" in reason(api_key=api.key, options={"folder": str(server.folder)})
    assert "or code" in reason(api_key=api.key, options={"folder": str(Path(__file__).parent)})
    assert "no folder" in reason(api_key=api.key, options={"folder": "relative"})


def test_the_login_serves_one_user_and_runs_are_few_scrubbed_and_leave_nothing(new_server, api, tmp_path):
    (home := tmp_path / "home").mkdir()
    (temporary := tmp_path / "tmp").mkdir()
    # Whatever else the program tried to reach would end at the stand-in.
    network = {"HTTPS_PROXY": api.anthropic_url, "https_proxy": api.anthropic_url}
    places = {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / ".claude"), "TMPDIR": str(temporary)}
    server = new_server(
        **places, **network, CLAUDE_CODE_OAUTH_TOKEN="", SWITCHBOARD_CLAUDE_CODE_PROCESSES="1", OUR_SECRET="x"
    )
    tokens = server.run("create_token", "ada", "bob", "--create-user", "--admin").stdout.split()
    ada, bob = (Client(server.url, token) for token in tokens)
    form = {"name": "cc", "kind": "claude-code", "base_url": api.url, "sole_user": "ada"}
    assert "not signed in" in ada.post("admin/providers", json=form).json()["error"]["message"]

    login = {"accessToken": api.key, "expiresAt": (time.time() + 86_400) * 1000, "scopes": ["user:inference"]}
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    (home / ".claude/CLAUDE.md").write_text("marzipan")
    command = ["add_provider", "cc", "--kind", "claude-code", "--base-url", api.url, "--sole-user", "ada"]
    model = server.run(*command).stdout.split()[0]
    eventually(lambda: model in ada.get("models").text)
    assert model not in bob.get("models").text
    assert (
        bob.post(
            f"conversations/{bob.new_chat()}/messages", json={"content": "Hi", "model": model}
        ).status_code
        == 404
    )

    api.script([thinks("Hm."), says("Hi")], [says("So far"), Gate()], says("Next"))
    completes(ada.ask(chat := ada.new_chat(), "Our-first-words", model))
    tab = ada.socket()
    held = tab.ask("Go on", model, conversation_id=chat)
    tab.expect("chat.message.delta", text="So far")
    assert "Hm." in sent(api)
    queued = tab.ask("Me too", model)
    (running,) = programs(server)
    assert not {"OUR_SECRET", "SWITCHBOARD_DATA_DIR"} & running.environ().keys()
    assert not list(Path(running.cwd()).glob("*.jsonl"))
    assert "bypassPermissions" not in " ".join(running.cmdline())
    assert (Path(running.cwd()).parent, len(api.requests)) == (temporary, 2)
    ok(ada.post(f"messages/{held['id']}/stop"))
    assert completes(tab.ending(queued))["content"] == "Next"
    assert not running.is_running()

    eventually(lambda: not list(temporary.glob("switchboard-claude-*")))
    assert not [
        path for path in home.rglob("*") if path.is_file() and b"Our-first-words" in path.read_bytes()
    ]
    assert "marzipan" not in json.dumps(api.requests)
    ada.close()
    bob.close()
