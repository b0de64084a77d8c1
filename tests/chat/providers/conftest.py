import uuid

import pytest

from tests.support.client import ok
from tests.support.model import ScriptedModel


@pytest.fixture
def upstream():
    """A scripted model that no provider points at yet."""
    scripted = ScriptedModel().start()
    yield scripted
    scripted.close()


@pytest.fixture
def try_adding(admin, upstream):
    """Asks to add `upstream` as a provider. A preset only brings its quirks: the address is always ours."""
    responses = []

    def post(**fields):
        form = {"name": f"test-{uuid.uuid4().hex[:8]}", "base_url": upstream.url, "api_key": upstream.key}
        responses.append(admin.post("admin/providers", json=form | fields))
        return responses[-1]

    yield post
    for response in responses:
        if response.is_success:
            admin.delete(f"admin/providers/{response.json()['id']}")


@pytest.fixture
def add(try_adding):
    """Adds `upstream`, and returns the id of its first model."""
    return lambda **fields: ok(try_adding(**fields))["models"][0]


@pytest.fixture(params=["openai", "anthropic"])
def either(request, add):
    return add(kind=request.param)
