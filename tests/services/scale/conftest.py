from contextlib import closing

import pytest

from tests.browser.conftest import browser, new_tab  # noqa: F401
from tests.services import programs
from tests.support.accounts import Accounts
from tests.support.databases import new_database


@pytest.fixture(scope="package")
def services():
    with programs.postgres() as postgres, programs.redis() as redis:
        yield postgres, redis


@pytest.fixture
def shared(services, tmp_path):
    """The environment of servers that are one installation, with an empty database."""
    postgres, redis = services
    folder = {"SWITCHBOARD_DATA_DIR": str(tmp_path / "shared")}
    return new_database(postgres.url) | {"REDIS_URL": redis.url} | folder


@pytest.fixture
def vendor():
    with closing(Accounts(2).start()) as accounts:
        yield accounts
