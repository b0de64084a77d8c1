"""What a command can see and use."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .layers import Refusal

MAX_SECONDS = 600
# Not all of /usr, since applications and their secrets are often kept in /usr/src or /usr/local/etc.
SYSTEM = [
    *(
        f"{prefix}/{name}"
        for prefix in ("", "/usr", "/usr/local")
        for name in ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "include")
    ),
    "/usr/local/go",
    "/etc/alternatives",
    "/etc/ld.so.cache",
]
SCRIPT = """
echo 1000 > /proc/self/oom_score_adj
{ tar -xzf /given/0 && xargs -0 rm -rf -- < /given/2 && tar -xzf /given/1; } 2> /tmp/.unpacking || {
    echo "The project could not be copied, so nothing ran."; head -n 3 /tmp/.unpacking; exit 125
}
exec "$(command -v bash || echo sh)" -c "$1"
"""


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float
    memory_mb: int
    processes: int
    disk_mb: int
    folders: list[str]

    @classmethod
    def of(cls, settings: dict[str, Any]) -> Limits:
        # To tmpfs, a size of zero means no limit.
        counts = (max(1, int(settings[name])) for name in ("memory_mb", "processes", "disk_mb"))
        memory_mb, processes, disk_mb = counts
        folders = [line.strip() for line in (settings["folders"] or "").splitlines() if line.strip()]
        return cls(min(settings["seconds"], MAX_SECONDS), memory_mb, processes, disk_mb, folders)


def check_installed() -> str:
    if not (program := shutil.which("bwrap")):
        raise Refusal(
            "Nothing ran, because bubblewrap is not installed on the server. An admin can install it."
        )
    return program


def command_line(command: str, given: list[int], limits: Limits) -> list[str]:
    """`given` has the descriptors of the two layers, and of the list of paths to remove between them."""
    path = [f"{each}/bin" for each in (*limits.folders, "/usr/local", "/usr/local/go", "/usr", "")]
    variables = {"PATH": ":".join(path), "HOME": "/tmp", "USER": "runner", "LANG": "C.UTF-8", "CI": "1"}
    disk = str(limits.disk_mb << 20)
    return [
        check_installed(),
        *("--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--new-session"),
        *("--cap-drop", "ALL", "--hostname", "runner", "--uid", "1000", "--gid", "1000", "--clearenv"),
        *(word for name, value in variables.items() for word in ("--setenv", name, value)),
        *("--proc", "/proc", "--dev", "/dev", "--size", str(64 << 20), "--tmpfs", "/dev/shm"),
        *("--size", disk, "--tmpfs", "/tmp", "--size", disk, "--tmpfs", "/project"),
        *_readable([*SYSTEM, *limits.folders]),
        *(word for n, each in enumerate(given) for word in ("--ro-bind-data", str(each), f"/given/{n}")),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/project"),
        # The sum of their memory is watched from outside. This stops one that outruns the watcher.
        *("prlimit", f"--data={limits.memory_mb << 21}", f"--nproc={limits.processes}"),
        *(f"--fsize={disk}", "--core=0", "nice", "sh", "-c", SCRIPT, "sh", command),
    ]


def _readable(folders: list[str]) -> Iterator[str]:
    """The server's data, and this sidecar's copies of other users' projects, stay hidden within them."""
    private = [Path(os.environ[name]).resolve() for name in ("SWITCHBOARD_DATA_DIR", "TMPDIR")]
    for folder in folders:
        real = Path(folder).resolve()
        if not real.exists() or any(real.is_relative_to(each) for each in private):
            continue
        yield from ("--ro-bind", str(real), folder)
        for each in private:
            if each.is_relative_to(real):
                cover = str(folder / each.relative_to(real))
                yield from ("--tmpfs", cover, "--remount-ro", cover)
