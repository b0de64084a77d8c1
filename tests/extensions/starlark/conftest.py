import pytest

from tests.extensions.starlark.scripts import upload
from tests.support.client import ok


@pytest.fixture
def script(admin):
    """Installs a script for everyone, and returns its id."""
    return lambda source, **fields: ok(upload(admin, source, **fields))["id"]


@pytest.fixture
def bundled(admin):
    """Switches a bundled extension on for one test, with these admin settings."""
    used = []

    def enable(slug, **settings):
        used.append((slug, dict.fromkeys(settings)))
        ok(admin.put(f"admin/extensions/{slug}", json={"is_enabled": True, "settings": settings}))

    yield enable
    for slug, defaults in used:
        ok(admin.put(f"admin/extensions/{slug}", json={"is_enabled": False, "settings": defaults}))
