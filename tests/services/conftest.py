from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes a whole folder or file, since its tests share the servers that they start."""
    # It takes as long as all the others together, so they run beside it.
    items.sort(key=lambda item: item.path != HERE / "test_postgres.py")
    for item in items:
        if item.path.is_relative_to(HERE):
            item.add_marker(pytest.mark.xdist_group(item.path.relative_to(HERE).parts[0]))
