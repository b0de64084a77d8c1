import uuid

import pytest

from tests.browser.conftest import browser, new_tab, tab  # noqa: F401
from tests.services.editor import forges
from tests.services.editor.driver import Editor
from tests.services.editor.github import github as github_stand_in
from tests.services.programs import find_program
from tests.support.client import ok


@pytest.fixture(scope="package")
def gitea(tmp_path_factory):
    with forges.gitea(tmp_path_factory.mktemp("gitea"), page=5) as forge:
        yield forge


@pytest.fixture(scope="package")
def github(tmp_path_factory):
    with github_stand_in(tmp_path_factory.mktemp("github")) as forge:
        yield forge


@pytest.fixture(params=["gitea", "github"])
def forge(request, admin):
    forge = request.getfixturevalue(request.param)
    ok(admin.put("admin/extensions/editor", json={"settings": {f"{forge.name}_url": forge.url}}))
    yield forge
    ok(admin.put("admin/extensions/editor", json={"settings": {f"{forge.name}_url": None}}))


@pytest.fixture
def repository(forge, tmp_path):
    """Makes a repository with these files, and returns a colleague's checkout of it."""

    def create(files):
        name = f"project-{uuid.uuid4().hex[:8]}"
        checkout = forges.Checkout(name, forge.create(name), tmp_path / name)
        if files:
            checkout.push(files, "Start")
            forge.wait_for(name)
        return checkout

    return create


@pytest.fixture
def editor(tab, model):  # noqa: F811
    return Editor(tab, model)


@pytest.fixture
def runner(admin):
    """Switches the runner on, and returns a function that changes its settings."""
    find_program("bwrap", "bubblewrap")
    changed = {}

    def change(**settings):
        changed.update(settings)
        ok(admin.put("admin/extensions/runner", json={"is_enabled": True, "settings": settings}))

    change()
    yield change
    ok(admin.put("admin/extensions/runner", json={"is_enabled": False, "settings": dict.fromkeys(changed)}))
