"""A real Gitea, and a checkout through which a test sees and moves a repository as a colleague would."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx2

from tests.services.programs import conda_programs, daemons, is_listening
from tests.support.server import eventually, free_port

GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{
        f"GIT_{who}_{what}": "ada@example.org"
        for who in ("AUTHOR", "COMMITTER")
        for what in ("NAME", "EMAIL")
    },
}
GITEA_SETTINGS = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[api]
DEFAULT_GIT_TREES_PER_PAGE = {page}
"""


def git(folder, *arguments, input=None, **environment):
    command = ["git", "-c", "core.quotePath=false", *map(str, arguments)]
    environment = {**os.environ, **GIT_ENVIRONMENT, **environment}
    done = subprocess.run(command, cwd=folder, env=environment, input=input, capture_output=True)
    if done.returncode:
        raise ChildProcessError(done.stderr.decode())
    return done.stdout


class Checkout:
    def __init__(self, name, remote, folder):
        self.name, self.remote, self.folder = name, remote, folder
        git(folder.parent, "init", "-b", "main", folder)

    def push(self, files, message="From a colleague"):
        """A name that ends in .sh is executable, and a Path is a link."""
        for name, content in files.items():
            (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                path.symlink_to(content)
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
                path.chmod(0o755 if name.endswith(".sh") else 0o644)
        git(self.folder, "add", "-A")
        git(self.folder, "commit", "-m", message)
        git(self.folder, "push", self.remote, "main")
        return self

    def clone(self, branch="main"):
        folder = Path(tempfile.mkdtemp(dir=self.folder.parent))
        git(folder, "clone", "--branch", branch, self.remote, ".")
        return Clone(folder)


class Clone:
    def __init__(self, folder):
        self.folder = folder

    def lines(self, *arguments):
        return git(self.folder, *arguments).decode().splitlines()

    @property
    def subjects(self):
        return self.lines("log", "--format=%s")

    def __getitem__(self, path):
        return (self.folder / path).read_bytes()


class Gitea:
    name, label = "gitea", "Gitea"

    def __init__(self, url, token):
        self.url, self.token = url, token
        self.api = httpx2.Client(base_url=f"{url}/api/v1", headers={"Authorization": f"token {token}"})

    def create(self, name):
        """Return the address that git uses."""
        self.api.post("user/repos", json={"name": name, "private": True}).raise_for_status()
        return self.url.replace("//", f"//ada:{self.token}@") + f"/ada/{name}.git"

    def wait_for(self, name):
        """Gitea takes note of a push a moment after it."""
        eventually(lambda: self.api.get(f"repos/ada/{name}/branches/main").is_success)
        eventually(lambda: not self.api.get(f"repos/ada/{name}").json()["empty"])

    def pulls(self, name):
        found = self.api.get(f"repos/ada/{name}/pulls").json()
        return [(each["title"], each["head"]["ref"], each["base"]["ref"]) for each in found]


@contextmanager
def gitea(folder, page=1000):
    program, port = conda_programs("gitea", "gitea=1.25") / "gitea", free_port()
    (settings := folder / "app.ini").write_text(GITEA_SETTINGS.format(folder=folder, port=port, page=page))
    command = ["env", f"HOME={folder}", program, "--config", settings]

    def run(*arguments):
        return subprocess.run([*command, *arguments], check=True, capture_output=True, text=True).stdout

    run("migrate")
    account = ["--username", "ada", "--email", "ada@example.org", "--random-password", "--admin"]
    run("admin", "user", "create", *account, "--must-change-password=false")
    scopes = ["--scopes", "write:repository,write:user"]
    token = run("admin", "user", "generate-access-token", "--username", "ada", *scopes, "--raw").split()[-1]
    with daemons(folder) as start:
        start(*command, "web")
        eventually(lambda: is_listening(port), 60)
        forge = Gitea(f"http://127.0.0.1:{port}", token)
        with forge.api:
            yield forge
