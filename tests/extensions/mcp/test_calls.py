import json
import signal

import pytest

from extensions import governance
from extensions.models import Extension
from extensions.package import read_path
from tests.extensions.mcp.program import PNG, TOKEN
from tests.support.client import Client, ok
from tests.support.mcp import PROGRAM, STDIO, add_server, call, is_gone, offered, remote
from tests.support.model import ScriptedModel, calls, says
from tests.support.packages import write_package
from tests.support.server import eventually
from tools.models import Call


@pytest.fixture(params=["stdio", "http"])
def added(request, admin):
    if request.param == "stdio":
        yield add_server(admin, STDIO)
    else:
        with remote("bearer") as server:
            yield add_server(admin, {"url": server.url, "headers": {"Authorization": f"Bearer {TOKEN}"}})


def about(user, model):
    return json.loads(call(user, model, "about")["result"])


def trouble_of(extension):
    return Extension.objects.get(slug=extension).trouble


def test_results_of_each_kind_reach_the_model(added, user, model):
    read, written = call(user, model, "add", a=2, b=3), call(user, model, "write", text="milk")
    assert (read["result"], read["decision"], read["location"], read["app"]) == ("5", None, "mcp", None)
    assert (written["result"], written["decision"]) == ("Wrote milk", "once")
    assert Call.objects.get(pk=written["id"]).extension == added
    assert call(user, model, "weather")["result"] == '{"celsius":21}'

    failed = call(user, model, "fail")
    assert failed["is_error"]
    assert "The disk is full." in failed["result"]

    drawn = call(user, model, "draw")
    assert drawn["images"] == [f"data:image/png;base64,{PNG}"]
    assert drawn["result"].count("An image was left out") == 2


def test_an_image_goes_to_the_model_where_its_wire_takes_one(admin, user, model):
    add_server(admin, STDIO)
    call(user, model, "draw")
    assert model.requests[-1]["messages"][-1]["content"][-1]["image_url"]["url"].endswith(PNG)

    name = f"{model.provider['name']}-messages"
    form = {"name": name, "kind": "anthropic", "base_url": model.url, "api_key": model.key}
    provider, chat = ok(admin.post("admin/providers", json=form)), user.new_chat()
    model.script(calls("draw"), says("A dot."), says("You are welcome."))
    user.ask(chat, "Draw", f"{name}/scripted")
    user.ask(chat, "Thanks", f"{name}/scripted")
    admin.delete(f"admin/providers/{provider['id']}")
    during, later = (each["messages"][2]["content"][0]["content"] for each in model.requests[-2:])
    assert during[-1] == {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": PNG},
    }
    assert "1 image(s)" in later


def test_progress_is_shown_and_a_stop_reaches_the_server(added, user, model, tmp_path):
    socket, marker = user.socket(), tmp_path / "cancelled"
    model.script(calls("slow", {"marker": str(marker)}))
    answer = socket.ask("Go", model.id)
    assert "Warming up" in json.dumps(socket.expect("*progress"))
    ok(user.post(f"messages/{answer['id']}/stop"))
    assert socket.ending(answer)["status"] == "stopped"
    eventually(marker.exists)
    assert call(user, model, "add", a=1, b=1)["result"] == "2"


def test_an_endless_answer_costs_one_error(added, user, model):
    assert call(user, model, "flood")["is_error"]
    eventually(lambda: call(user, model, "add", a=1, b=1)["result"] == "2")


def test_a_command_is_kept_and_started_again_after_it_dies(admin, user, model):
    add_server(admin, STDIO)
    first = about(user, model)["pid"]
    assert about(user, model)["pid"] == first
    assert call(user, model, "die")["is_error"]
    assert about(user, model)["pid"] != first


def test_a_command_gets_its_own_secrets_and_none_of_ours(admin, user, model):
    config = {
        **STDIO,
        "args": [*STDIO["args"], "--api-key", "argument-hunter2"],
        "env": {"KEY": "env-hunter2"},
    }
    extension = add_server(admin, config)
    seen = about(user, model)
    assert (seen["env"]["KEY"], seen["argv"][-1]) == ("env-hunter2", "argument-hunter2")
    assert not [name for name in seen["env"] if name.startswith(("SWITCHBOARD", "DJANGO", "DATABASE"))]
    assert call(user, model, "fail")["result"].endswith("The disk is full. [secret]")
    row = Extension.objects.get(slug=extension)
    visible = [user.get("extensions").text, admin.get("admin/extensions").text, row.release.manifest_json]
    assert "hunter2" not in "".join([*visible, json.dumps(row.secrets)])

    ok(admin.put(f"admin/extensions/{extension}", json={"settings": {"variable_key": "rotated"}}))
    assert about(user, model)["env"]["KEY"] == "rotated"
    eventually(lambda: is_gone(seen["pid"]))


def test_an_unreachable_server_is_withdrawn_until_it_returns(admin, user, model):
    with remote() as server:
        extension = add_server(admin, server.url)
        assert call(user, model, "die")["is_error"]
        assert f"127.0.0.1:{server.port} cannot be reached" in eventually(lambda: trouble_of(extension))
        assert "add" not in offered(user, model)
        server.stop()
        server.start()
        eventually(lambda: not trouble_of(extension), 60)
        assert call(user, model, "add", a=1, b=2)["result"] == "3"


def test_disabling_ends_the_command_and_its_children(admin, user, model):
    extension = add_server(admin, STDIO)
    pids = about(user, model)["pid"], int(call(user, model, "start_child")["result"])
    ok(admin.put(f"admin/extensions/{extension}", json={"is_enabled": False}))
    eventually(lambda: all(map(is_gone, pids)))


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_server(new_server, how):
    server, model = new_server(), ScriptedModel().start()
    with Client(
        server.url, server.run("create_token", "ada", "--create-user", "--admin").stdout.strip()
    ) as ada:
        form = {"name": "test", "kind": "openai", "base_url": model.url, "api_key": model.key}
        ok(ada.post("admin/providers", json=form))
        model.id = "test/scripted"
        add_server(ada, STDIO)
        pids = about(ada, model)["pid"], int(call(ada, model, "start_child")["result"])
    model.close()
    server.stop(how)
    eventually(lambda: all(map(is_gone, pids)))
    assert "Traceback" not in server.log


def test_a_hand_written_package_runs_among_its_files(admin, user, model, tmp_path):
    files = {"server.py": PROGRAM.read_text()}
    folder = write_package(
        tmp_path, files=files, tier="sidecar", protocol="mcp", entry="python server.py stdio"
    )
    extension = governance.install(read_path(folder)).extension
    proposal = eventually(extension.releases.filter(review="pending").first)
    assert "add" not in offered(user, model)
    ok(admin.put(f"admin/extensions/{extension.slug}", json={"release": proposal.digest}))
    assert call(user, model, "add", a=4, b=4)["result"] == "8"


def test_the_mcp_package_is_not_loaded_until_a_server_needs_it(server):
    script = "import sys, switchboard.asgi, extensions.runtimes.mcp.runtime; print(*sys.modules)"
    loaded = server.run("shell", "--command", script).stdout.split()
    assert "extensions.runtimes.mcp.pool" in loaded
    assert "mcp" not in loaded
