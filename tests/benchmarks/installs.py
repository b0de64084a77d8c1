"""Each product in a virtual environment of its own, as `pip install` leaves it. $PEERS keeps the peers'."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from tests.support.server import ROOT

PEERS = Path(os.environ.get("PEERS") or Path(tempfile.gettempdir(), "switchboard-peers"))
REQUIREMENTS = {"open-webui": "open-webui==0.12.4", "litellm": "litellm[proxy]==1.115.1"}
# Open WebUI does not run on ours.
PEERS_PYTHON = "3.11"


def _install(folder, python, *requirements):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "--python", python, folder], check=True)
    subprocess.run(
        [*uv, "pip", "install", "--python", folder, "--compile-bytecode", *requirements], check=True
    )
    return folder


@cache
def peer(name):
    return _install(PEERS / name, PEERS_PYTHON, REQUIREMENTS[name])


@cache
def switchboard():
    """The last commit."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    return _install(
        folder,
        sys.executable,
        f"git+file://{ROOT}",
        "--constraint",
        ROOT / "requirements.txt",
        "--refresh-package",
        "chat-switchboard",
    )


@cache
def megabytes(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6
