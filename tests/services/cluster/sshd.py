"""A real sshd on loopback, which lets this user in with a key of its own."""

import getpass
import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.services.programs import daemons, find_program, is_listening
from tests.support.server import eventually, free_port

PASSPHRASE = "open sesame"
# They only say how they were called, since the host is the machine that runs the tests.
STAND_INS = {name: f'echo "{name} $*"' for name in ("apt-get", "systemctl", "journalctl", "dmesg")}
STAND_INS["sudo"] = 'shift 2; exec "$@"'

CONFIGURATION = """
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/user.pub
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication no
MaxStartups 100
SetEnv PATH={folder}/bin:/usr/bin:/bin HOME={folder}
"""


@dataclass
class Sshd:
    folder: Path
    port: int

    def known_line(self, key="host"):
        kind, text, *_ = (self.folder / f"{key}.pub").read_text().split()
        return f"[127.0.0.1]:{self.port} {kind} {text}"

    def settings(self, nodes):
        return {
            "hosts": "\n".join(f"{node} 127.0.0.1:{self.port}" for node in nodes),
            "username": getpass.getuser(),
            "private_key": (self.folder / "user").read_text(),
            "passphrase": PASSPHRASE,
            "known_hosts": self.known_line(),
        }

    def sign_ins(self):
        return (self.folder / "sshd.out").read_text().count("Accepted publickey")


@contextmanager
def sshd(folder):
    program, port = find_program("sshd", "openssh-server", "usr/sbin"), free_port()
    (folder / "bin").mkdir(parents=True)
    for name, script in STAND_INS.items():
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / "bin" / name).chmod(0o700)
    for name, passphrase in [("host", ""), ("impostor", ""), ("user", PASSPHRASE)]:
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", passphrase, "-f", folder / name], check=True)
    if os.geteuid() == 0:  # when it drops its rights in this folder
        Path("/run/sshd").mkdir(exist_ok=True)
    (folder / "config").write_text(CONFIGURATION.format(folder=folder, port=port))
    with daemons(folder) as start:
        start(program, "-De", "-f", folder / "config")
        eventually(lambda: is_listening(port))
        yield Sshd(folder, port)
