import uuid

import pytest
from django.contrib.auth.models import Group

from tests.chat.routing.support import applied
from tests.support.accounts import Accounts


@pytest.fixture
def provider(admin):
    """Starts a provider with this many keys, and adds it."""
    started = []

    def add(keys=1, models=("scripted",), **fields):
        started.append(Accounts(keys).start())
        started[-1].models = list(models)
        return started[-1].add_to(admin, **fields)

    yield add
    for each in started:
        admin.delete(each.path)
        each.close()


@pytest.fixture
def group(admin):
    """Makes a group of these users."""

    def create(*members):
        made = Group.objects.create(name=f"team-{uuid.uuid4().hex[:8]}")
        made.user_set.set([member.id for member in members])
        applied(admin)
        return made

    return create
