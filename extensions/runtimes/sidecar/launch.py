"""How a command or an image is started, and where it will listen."""

import os
import shutil
import socket
import sys
from pathlib import Path
from uuid import UUID

from django.conf import settings

from extensions.manifest import Container
from extensions.models import Release, ReleaseFile
from extensions.runtimes.base import ExtensionFault
from extensions.runtimes.sidecar import caches
from extensions.runtimes.sidecar.entry import Command, Image
from extensions.runtimes.sidecar.process import Plan, scrubbed_environment

SOCKET = "sidecar.sock"
API_SOCKET = "api.sock"
# The part of a run's folder that its container sees, and where it sees it.
SHARED, MOUNT = "shared", "/run/switchboard"
CONTAINER_PORT = 8080
NOBODY = 65534
# What an engine's command needs to find its daemon, storage and registries. The container gets none of it.
ENGINE_VARIABLES = ("HOME", "XDG_", "DBUS_", "DOCKER_", "CONTAINER_", "CONTAINERS_", "REGISTRY_AUTH_FILE")


def unpack(release_id: UUID, folder: Path) -> None:
    folder.mkdir()
    for path, content in ReleaseFile.objects.filter(release=release_id).values_list("path", "content"):
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        # A package keeps no modes.
        file.chmod(0o700)


def plan_command(command: Command, release_id: UUID, folder: Path, secret: str) -> Plan:
    files = folder / "files"
    unpack(release_id, files)
    program, *arguments = command.words
    slug = Release.objects.filter(pk=release_id).values_list("extension__slug", flat=True).first()
    if slug is None:
        raise ExtensionFault("It has just been uninstalled.")
    environment = scrubbed_environment() | {
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "PYTHONUNBUFFERED": "1",
        "SWITCHBOARD_CACHE_DIR": str(caches.folder_of(slug)),
        "SWITCHBOARD_DATA_DIR": str(settings.DATA_DIR),
        "SWITCHBOARD_SOCKET": str(folder / SOCKET),
        "SWITCHBOARD_SIGNING_SECRET": secret,
    }
    return Plan([sys.executable if program == "python" else program, *arguments], environment, files, folder)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def plan_image(image: Image, limits: Container, folder: Path, secret: str, port: int | None) -> Plan:
    """Without a port it gets no network, and listens in the shared folder."""
    engine, name, shared = _engine(), folder.name, folder / SHARED
    shared.mkdir()
    # For the container's user. The folder above it keeps this machine's other users out.
    shared.chmod(0o777)
    variables = {"SWITCHBOARD_SIGNING_SECRET": secret, "SWITCHBOARD_API_SOCKET": f"{MOUNT}/{API_SOCKET}"}
    variables |= {"PORT": str(CONTAINER_PORT)} if port else {"SWITCHBOARD_SOCKET": f"{MOUNT}/{SOCKET}"}
    options = [
        f"--name={name}",
        "--rm",
        "--log-driver=none",
        "--cap-drop=ALL",
        "--security-opt=no-new-privileges",
        *_user_options(engine),
        "--read-only",
        "--tmpfs=/tmp:size=64m,mode=1777",
        f"--memory={limits.memory_mb}m",
        f"--memory-swap={limits.memory_mb}m",
        f"--cpus={limits.cpus:g}",
        f"--pids-limit={limits.processes}",
        f"--volume={shared}:{MOUNT}:Z",
        f"--publish=127.0.0.1:{port}:{CONTAINER_PORT}" if port else "--network=none",
        # By name only, since anyone on the machine can read a command line.
        *(f"--env={variable}" for variable in variables),
    ]
    environment = scrubbed_environment(*ENGINE_VARIABLES) | variables
    at_once = ["--time=0"] if _is_podman(engine) else []
    cleanup = [engine, "rm", "--force", "--volumes", *at_once, name]
    return Plan([engine, "run", *options, image.name], environment, folder, folder, cleanup)


def _engine() -> str:
    names = [settings.CONTAINER_ENGINE] if settings.CONTAINER_ENGINE else ["podman", "docker"]
    for name in names:
        if program := shutil.which(name):
            return program
    raise ExtensionFault(f"It runs from an image, which needs {' or '.join(names)} on the server's PATH.")


def _is_podman(engine: str) -> bool:
    return "podman" in Path(engine).name


def _user_options(engine: str) -> list[str]:
    """The server's own user where that is not root, so that the server may open the container's socket."""
    if os.geteuid() == 0:
        return [f"--user={NOBODY}:{NOBODY}"]
    return [f"--user={os.geteuid()}:{os.getegid()}", *(["--userns=keep-id"] if _is_podman(engine) else [])]
