"""Installs programs from the system's package manager."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from switchboard.core.datadir import locked

WITHOUT_SERVICES = Path(__file__).with_name("without_services.sh")


def apt_install(*packages):
    """Start no service, and return whether it worked. It needs apt, and root or sudo without a password."""
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if not shutil.which("apt-get") or (sudo and not shutil.which("sudo")):
        return False
    apt = [*sudo, "sh", WITHOUT_SERVICES, "/", "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    steps = (["update"], ["install", "--yes", "--no-install-recommends", *packages])
    # apt refuses to run beside itself.
    with locked(Path(tempfile.gettempdir(), "switchboard-tests-apt.lock")):
        return all(subprocess.run([*apt, *step]).returncode == 0 for step in steps)
