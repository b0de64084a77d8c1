import pytest

from tests.extensions.sidecar.support import puppet_fields


@pytest.fixture
def puppet(extension):
    """Installs puppet.py as a command, and returns its id."""
    return lambda **fields: extension(**puppet_fields(**fields))
