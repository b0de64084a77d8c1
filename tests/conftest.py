"""Tests use a real server in its own process. Only the model is scripted.

This process opens the same database, to arrange users and extensions as a command would.
"""

import os
import shutil
import signal
import tempfile
import uuid
from functools import cache

import django
import pytest
from hypothesis import settings

from tests.support.client import Client, ok
from tests.support.databases import new_database
from tests.support.model import ScriptedModel
from tests.support.packages import write_package
from tests.support.server import Server

PASSWORD = "correct horse battery"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores these, and so would the programs that tests stop with them.
for number in (signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)

shared_server = Server(tempfile.mkdtemp(prefix="switchboard-tests-"), **new_database())
os.environ.clear()
os.environ.update(shared_server.environment)
# Playwright's synchronous API keeps an event loop running in the tests' thread.
os.environ.update(DJANGO_SETTINGS_MODULE="switchboard.settings", DJANGO_ALLOW_ASYNC_UNSAFE="true")
django.setup()

from django.contrib.auth.hashers import make_password  # noqa: E402

from extensions.governance import install  # noqa: E402
from extensions.models import Extension  # noqa: E402
from extensions.package import read_path  # noqa: E402
from switchboard.accounts.models import User  # noqa: E402
from switchboard.accounts.tokens import create_token  # noqa: E402

hashed_password = cache(make_password)


def pytest_collection_modifyitems(items):
    # These are the slowest, and would leave a core idle if they came last.
    items.sort(key=lambda item: not item.nodeid.startswith(("tests/packaging", "tests/security")))
    if os.environ.get("TEST_POSTGRES_URL"):
        # What starts no server has no database, and would only do the same again.
        items[:] = [
            item
            for item in items
            if {"running_server", "new_server", "tmp_path_factory"} & {*item.fixturenames}
        ]


def pytest_unconfigure():
    shutil.rmtree(shared_server.folder)


@pytest.fixture(scope="session")
def running_server():
    yield shared_server.start()
    shared_server.stop()


@pytest.fixture
def server(running_server):
    """The shared server. A test fails if it makes the server log a traceback."""
    logged_before = len(running_server.log)
    yield running_server
    assert "Traceback" not in (logged := running_server.log[logged_before:]), logged


@pytest.fixture
def new_server(tmp_path):
    """Starts a server with empty data, for a test that needs its own settings or will kill it."""
    servers = []

    def start(is_empty=False, **options):
        """One that `is_empty` has not even tables, and is left for the test to start."""
        options = new_database(is_empty=is_empty) | options
        servers.append(Server(tmp_path / f"server-{len(servers)}", is_empty=is_empty, **options))
        return servers[-1] if is_empty else servers[-1].start()

    yield start
    for each in servers:
        each.stop()


@pytest.fixture
def new_user(server):
    """Makes a user, and returns a Client with their `token`, `username`, `password` and `id`."""
    clients = []

    def create(admin=False):
        name = f"user-{uuid.uuid4().hex[:8]}"
        account = User.objects.create(
            username=name, password=hashed_password(PASSWORD), is_staff=admin, is_superuser=admin
        )
        clients.append(Client(server.url, create_token(account, "Tests")[1], name, PASSWORD))
        clients[-1].id = str(account.pk)
        return clients[-1]

    yield create
    for client in clients:
        client.close()


@pytest.fixture
def user(new_user):
    return new_user()


@pytest.fixture
def stranger(new_user):
    return new_user()


@pytest.fixture
def admin(new_user):
    return new_user(admin=True)


@pytest.fixture
def model(admin):
    """A scripted model, added as an `openai` provider. Ask for it by its `id`."""
    scripted = ScriptedModel().start()
    name = f"test-{uuid.uuid4().hex[:8]}"
    form = {"name": name, "kind": "openai", "base_url": scripted.url, "api_key": scripted.key}
    scripted.provider = ok(admin.post("admin/providers", json=form))
    scripted.id = f"{name}/scripted"
    yield scripted
    admin.delete(f"admin/providers/{scripted.provider['id']}")
    scripted.close()


@pytest.fixture
def extension(server, tmp_path):
    """Installs an extension for everyone, from a script and manifest fields, and returns its id."""
    installed = []

    def add(script="", **fields):
        release = install(read_path(write_package(tmp_path, script, **fields)))
        installed.append(release.extension.slug)
        return installed[-1]

    yield add
    Extension.objects.filter(slug__in=installed).delete()
