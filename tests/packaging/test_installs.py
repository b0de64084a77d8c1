"""Installs the last commit as a user would, into a new environment outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx2
import pytest

from tests.support.client import Client, signed_in
from tests.support.server import ROOT

UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def install(folder, requirement, **environment):
    run(*UV, "venv", "--python", sys.executable, folder)
    options = [
        "--python",
        folder,
        "--constraint",
        ROOT / "requirements.txt",
        "--refresh-package",
        "chat-switchboard",
    ]
    run(*UV, "pip", "install", *options, requirement, env=os.environ | environment, cwd=folder)
    return folder / "bin" / "switchboard"


def from_a_wheel(folder):
    run("git", "clone", "--quiet", ROOT, folder / "clone")
    # Through the source distribution, so that it is shown to be whole too.
    run(sys.executable, "-m", "build", "--installer", "uv", "--outdir", folder, folder / "clone")
    shutil.rmtree(folder / "clone")
    (wheel,) = folder.glob("*.whl")
    top_level = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name}
    assert top_level == {"switchboard", "tools", "extensions", "chat"}
    return install(folder / "venv", wheel)


def from_git_without_node(folder):
    (programs := folder / "programs").mkdir()
    found = {path.name: path for place in os.defpath.split(os.pathsep) for path in Path(place).iterdir()}
    for name in found.keys() - {"node", "nodejs", "npm", "npx"}:
        (programs / name).symlink_to(found[name])
    return install(folder / "venv", f"git+file://{ROOT}", PATH=str(programs))


@pytest.mark.parametrize("installer", [from_a_wheel, from_git_without_node])
def test_an_install_serves_the_page_and_answers(installer, new_server, tmp_path):
    server = new_server(program=[installer(tmp_path)])
    form = {"username": "founder", "password1": "a long phrase", "password2": "a long phrase"}
    with httpx2.Client() as visitor:
        visitor.get(server.setup_link)
        visitor.post(
            server.setup_link, data=form | {"csrfmiddlewaretoken": visitor.cookies["switchboard_csrf"]}
        )

    browser = signed_in(server.url, "founder", "a long phrase")
    for path in ("/", "/admin/", "/api/v1/docs"):
        assets = re.findall(r'"(/static/[^"]+)"', browser.get(path).text)
        assert {browser.get(asset).status_code for asset in assets} == {200}
    assert browser.get("/api/v1/extensions/everyday/assets/main.js").status_code == 200
    for library in ("mermaid.js", "fonts/KaTeX_Main-Regular.woff2", "licences/katex.txt"):
        assert browser.get(f"/api/v1/extensions/renderers/assets/vendor/{library}").status_code == 200
    user = Client(server.url, server.run("create_token", "founder").stdout.strip())
    assert "Hello" in user.ask(user.new_chat(), "Hello")["content"]
