import os
import signal
import sys
from pathlib import Path

import httpx2
import psutil
import pytest

from extensions import governance
from extensions.models import Extension
from extensions.package import read_path
from extensions.runtimes.sidecar.link import signing_secret
from tests.extensions.sidecar.support import (
    ACT,
    PUPPET,
    echo,
    faults_of,
    offered,
    pid_once_started,
    puppet_fields,
    result_of,
    trouble_of,
    use,
    user_of_own_server,
    wait_until_gone,
)
from tests.services.programs import running
from tests.support.client import ok, signed_in
from tests.support.server import eventually, free_port


def admin_page(server, admin, extension_id):
    browser = signed_in(server.url, admin.username, admin.password)
    page = browser.get(f"/admin/extensions/extension/{Extension.objects.get(slug=extension_id).pk}/change/")
    browser.close()
    return page.text


def test_a_command_runs_among_its_files_with_a_scrubbed_environment(user, model, puppet):
    puppet(entry="python main.py '$HOME; x'")

    about = echo(user, model)

    assert psutil.Process(about["pid"]).cmdline() == [sys.executable, "main.py", "$HOME; x"]
    assert Path(about["folder"], "main.py").read_text() == PUPPET.read_text()
    ours = {name for name in about["environment"] if name.startswith(("SWITCHBOARD", "DJANGO", "DATABASE"))}
    assert ours == {f"SWITCHBOARD_{name}" for name in ("CACHE_DIR", "DATA_DIR", "SOCKET", "SIGNING_SECRET")}


def test_a_crash_is_an_error_and_the_sidecar_comes_back(server, admin, user, model, puppet):
    extension_id = puppet(settings={"key": {"type": "secret"}})
    ok(user.post(f"extensions/{extension_id}/settings", json={"settings": {"key": "hunter2\\'\"hunter2"}}))
    first = echo(user, model)

    assert use(user, model, "act", do="die")["is_error"]

    crash = eventually(lambda: [each for each in faults_of(extension_id) if "status 3" in each])[0]
    assert "Last words: {'key': '[secret]'}" in crash
    page = admin_page(server, admin, extension_id)
    assert "Last words" in page
    assert not any(
        each in page for each in ("hunter2", "sbx_", first["environment"]["SWITCHBOARD_SIGNING_SECRET"])
    )
    eventually(lambda: not trouble_of(extension_id))
    assert echo(user, model)["pid"] != first["pid"]


def test_one_that_cannot_start_is_withdrawn_and_tried_ever_more_slowly(user, model, puppet, tmp_path):
    starts = tmp_path / "starts"
    script = f"import time; print(time.time(), file=open({str(starts)!r}, 'a')); import no_such_library"
    extension_id = puppet(files={"main.py": script})

    assert "No module named 'no_such_library'" in eventually(lambda: trouble_of(extension_id))
    assert "act" not in offered(user, model)
    eventually(lambda: len(starts.read_text().split()) >= 4)
    times = [float(line) for line in starts.read_text().split()]
    assert times[3] - times[2] >= 2
    assert len(faults_of(extension_id)) == 1

    puppet(id=extension_id, version="1.0.1")
    eventually(lambda: "act" in offered(user, model))


def test_a_missing_program_is_named(puppet):
    extension_id = puppet(entry="no-such-program --serve")

    assert "no-such-program could not be started" in eventually(lambda: trouble_of(extension_id))


def test_one_that_says_it_is_unwell_is_withdrawn_until_it_recovers(
    server, admin, user, model, puppet, tmp_path
):
    extension_id = puppet()
    (cause := tmp_path / "cause").touch()
    pid = echo(user, model)["pid"]

    use(user, model, "act", **{"do": "sicken", "while": str(cause)})

    eventually(lambda: "act" not in offered(user, model))
    assert "Its tools are withdrawn" in (page := admin_page(server, admin, extension_id))
    assert "The index is missing." in page
    cause.unlink()
    eventually(lambda: "act" in offered(user, model))
    assert echo(user, model)["pid"] == pid


def test_one_that_freezes_is_ended_and_started_again(user, model, puppet):
    extension_id = puppet(tools=[ACT | {"timeout": 3}])
    pid = pid_once_started(user, model)

    assert "timed out" in use(user, model, "act", do="freeze")["result"]

    eventually(lambda: any("stopped answering" in each for each in faults_of(extension_id)), 60)
    eventually(lambda: "act" in offered(user, model))
    assert echo(user, model)["pid"] != pid


@pytest.mark.parametrize("change", ["disable", "update", "uninstall", "kill the warden"])
def test_nothing_of_it_is_left_after(user, model, puppet, change):
    extension = Extension.objects.get(slug=puppet())
    folder = Path(echo(user, model)["folder"])
    warden, *others = result_of(use(user, model, "act", do="dig in"))

    if change == "disable":
        governance.set_enabled(extension, "tests", False)
    elif change == "update":
        puppet(id=extension.slug, version="1.0.1")
    elif change == "uninstall":
        governance.uninstall(extension, "tests")
    else:
        os.kill(warden, signal.SIGKILL)

    wait_until_gone(warden, *others)
    eventually(lambda: not folder.parent.exists())


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_it_ends_with_the_server_and_starts_with_it(new_server, model, how):
    server = new_server()
    with user_of_own_server(server, model, **puppet_fields()) as user:
        folder = Path(echo(user, model)["folder"])
        pids = result_of(use(user, model, "act", do="dig in"))

        server.stop(how)

        wait_until_gone(*pids)
        assert not folder.exists()
        assert "Traceback" not in server.log
        server.start()
        assert echo(user, model)["pid"] not in pids


def test_one_at_a_url_takes_the_secret_that_the_admin_is_shown(server, admin, user, model, puppet):
    url = f"http://127.0.0.1:{(port := free_port())}/switchboard"
    extension_id = puppet(entry=url)
    assert "cannot be reached" in eventually(lambda: trouble_of(extension_id))
    secret = signing_secret(Extension.objects.get(slug=extension_id).pk, url)
    assert secret in admin_page(server, admin, extension_id)

    environment = {"PORT": str(port), "SWITCHBOARD_SIGNING_SECRET": secret}
    with running([sys.executable, PUPPET], lambda: "act" in offered(user, model), env=environment):
        assert echo(user, model)["user"] == {"id": user.id}

    eventually(lambda: "act" not in offered(user, model))


def test_the_starter_works_and_refuses_what_is_not_signed(server, user, model):
    server.run("new_extension", "test-sidecar-starter", "--tier", "sidecar")
    governance.install(read_path(server.folder / "test-sidecar-starter"))

    assert result_of(use(user, model, "count_words", text="one two three")) == {"words": 3}

    children = psutil.Process(server.process.pid).children(recursive=True)
    starter = max((each for each in children if "main.py" in each.cmdline()), key=psutil.Process.create_time)
    transport = httpx2.HTTPTransport(uds=starter.environ()["SWITCHBOARD_SOCKET"])
    with httpx2.Client(transport=transport) as client:
        assert client.post("http://localhost/", json={"type": "health"}).status_code == 401
