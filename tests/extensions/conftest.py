import pytest

from extensions import governance
from extensions.models import Extension


@pytest.fixture(autouse=True)
def leave_no_extensions(server):
    yield
    Extension.objects.filter(slug__startswith="test-").delete()
    governance.set_policy("allow", "tests")
