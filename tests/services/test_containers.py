"""A sidecar from an image, under a real podman whose storage is the test's own."""

import json
import re
import shlex
import shutil
import signal
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from tests.extensions.sidecar.support import ACT, offered, result_of, use, user_of_own_server
from tests.services.programs import find_program
from tests.support.server import eventually
from tests.support.system import apt_install

IMAGE = "localhost/boxed:1"
PYTHON = Path("/usr/bin/python3")
LIMITS = {"memory_mb": 96, "cpus": 0.5, "processes": 32}
# For a machine that is itself a container: it has no systemd or bridge, and cannot raise these limits.
CONTAINERS_CONF = """
[containers]
netns = "slirp4netns"
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
"""


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def write_root(path):
    """The system's Python, the sidecar, and a folder that only a read-only root keeps it from writing to."""
    assert PYTHON.exists() or apt_install("python3")
    library = output_of(PYTHON, "-c", "import os; print(os.path.dirname(os.__file__))").strip()
    with tarfile.open(path, "w", dereference=True) as root:
        for file in [PYTHON, *re.findall(r"/\S+", output_of("ldd", PYTHON))]:
            root.add(file)
        root.add(library, filter=lambda each: None if re.search("/(config-|test|site)", each.name) else each)
        root.add(Path(__file__).with_name("boxed_sidecar.py"), "sidecar.py")
        folder = tarfile.TarInfo("open")
        folder.type, folder.mode = tarfile.DIRTYPE, 0o777
        root.addfile(folder)


@pytest.fixture(scope="module")
def podman(tmp_path_factory, request):
    """A wrapper for the real one, with the image imported."""
    folder = tmp_path_factory.mktemp("podman")
    # podman takes no more than 50 characters for this one.
    runroot = tempfile.mkdtemp()
    request.addfinalizer(lambda: shutil.rmtree(runroot, ignore_errors=True))  # noqa: PT021
    find_program("slirp4netns", "slirp4netns")
    (folder / "containers.conf").write_text(CONTAINERS_CONF)
    command = [
        *("env", f"CONTAINERS_CONF={folder}/containers.conf", find_program("podman", "podman")),
        *("--runtime", find_program("runc", "runc", "usr/sbin"), "--storage-driver", "vfs"),
        *("--root", folder / "root", "--runroot", runroot, "--tmpdir", folder / "tmp"),
    ]
    wrapper = folder / "podman"
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    wrapper.chmod(0o755)
    write_root(folder / "root.tar")
    output_of(
        wrapper, "import", "--change", f'CMD ["{PYTHON}", "-S", "/sidecar.py"]', folder / "root.tar", IMAGE
    )
    yield wrapper
    output_of(wrapper, "rm", "--all", "--force")


@pytest.fixture
def boxed(request, podman, new_server, model):
    """A server that runs the image, by default with no network, and a user of it."""
    container = LIMITS | {"network": getattr(request, "param", False)}
    server = new_server(SWITCHBOARD_CONTAINER_ENGINE=str(podman))
    fields = {"tier": "sidecar", "entry": IMAGE, "container": container, "tools": [ACT]}
    with user_of_own_server(server, model, **fields) as user:
        eventually(lambda: "act" in offered(user, model), 60)
        yield server, user


def containers(podman):
    return output_of(podman, "ps", "--all", "--quiet").split()


def test_an_image_runs_unprivileged_and_calls_back_without_a_network(podman, boxed, model):
    _, user = boxed

    seen = result_of(use(user, model, "act"))

    assert seen.pop("uid") != 0
    assert seen == {
        "capabilities": 0,
        "no_new_privileges": 1,
        "writable": ["/tmp/file"],
        "interfaces": ["lo"],
        "variables": ["SWITCHBOARD_API_SOCKET", "SWITCHBOARD_SIGNING_SECRET", "SWITCHBOARD_SOCKET"],
    }
    (container,) = json.loads(output_of(podman, "inspect", *containers(podman)))
    limits = [container["HostConfig"][name] for name in ("Memory", "NanoCpus", "PidsLimit")]
    assert limits == [96 << 20, 500_000_000, 32]
    assert "whsec_" not in " ".join(container["Config"]["CreateCommand"])


@pytest.mark.parametrize("boxed", [True], indirect=True)
def test_one_with_a_network_is_reached_on_a_port_that_only_loopback_has(podman, boxed, model):
    _, user = boxed

    assert len(result_of(use(user, model, "act"))["interfaces"]) > 1
    assert "-> 127.0.0.1:" in output_of(podman, "port", *containers(podman))


def test_one_that_outgrows_its_memory_is_an_error_and_comes_back(podman, boxed, model):
    _, user = boxed

    assert not use(user, model, "act", megabytes=20)["is_error"]
    (first,) = containers(podman)

    assert use(user, model, "act", megabytes=200)["is_error"]

    eventually(lambda: not use(user, model, "act")["is_error"], 60)
    (second,) = containers(podman)
    assert second != first


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_no_container_outlives_the_server(podman, boxed, model, how):
    server, user = boxed
    assert not use(user, model, "act")["is_error"]
    assert len(containers(podman)) == 1

    server.stop(how)

    eventually(lambda: not containers(podman))
