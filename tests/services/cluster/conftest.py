from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from django.contrib.auth.models import Group
from playwright.sync_api import expect

from extensions.models import Extension
from tests.browser.conftest import browser, new_tab  # noqa: F401
from tests.services.cluster import ceph as ceph_module
from tests.services.cluster import kubernetes as kubernetes_module
from tests.services.cluster import sshd as sshd_module
from tests.support.client import ok
from tests.support.model import calls, says

EXTENSIONS = ["k8s-manager", "ceph-manager", "node-manager", "node-ssh"]
SERVICES = {"ceph": ceph_module.ceph, "kubernetes": kubernetes_module.kubernetes, "sshd": sshd_module.sshd}


def pytest_collection_modifyitems(items):
    """Ceph is the slowest to start, so the tests that need it come last."""
    places = [index for index, item in enumerate(items) if "starting" in item.fixturenames]
    ordered = sorted((items[index] for index in places), key=lambda item: "ceph" in item.fixturenames)
    for index, item in zip(places, ordered, strict=True):
        items[index] = item


@pytest.fixture(scope="package")
def starting(request, tmp_path_factory):
    """Futures of the services that the chosen tests need, which all start at once."""
    items = [item for item in request.session.items if "starting" in item.fixturenames]
    needed = {name for item in items for name in item.fixturenames} & SERVICES.keys()
    with ExitStack() as running, ThreadPoolExecutor() as pool:
        yield {
            name: pool.submit(running.enter_context, SERVICES[name](tmp_path_factory.mktemp(name) / "run"))
            for name in needed
        }


@pytest.fixture(scope="package")
def kubernetes(starting):
    cluster = starting["kubernetes"].result()
    cluster.token = cluster.sign_up()
    return cluster


@pytest.fixture(scope="package")
def ceph(starting):
    return starting["ceph"].result()


@pytest.fixture(scope="package")
def sshd(starting):
    return starting["sshd"].result()


class Operator:
    """An admin who has the mode, with a tab and a scripted model."""

    def __init__(self, admin, tab, model):
        self.admin, self.tab, self.page, self.model = admin, tab, tab.page, model

    def configure(self, extension, **settings):
        ok(self.admin.put(f"admin/extensions/{extension}", json={"settings": settings}))

    def open(self, mode):
        self.tab.open(f"/m/{mode}", self.model)
        self.tab.button("Chat").wait_for()

    def go_to(self, tab):
        self.page.get_by_role("navigation", name="Cluster").get_by_role("link", name=tab).click()

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def approve(self, question, decision="Allow once"):
        prompt = self.page.get_by_role("dialog", name="Approval needed")
        expect(prompt.locator(".question")).to_have_text(question)
        expect(prompt.get_by_role("button")).to_have_text(["Allow once", "Deny"])
        prompt.get_by_role("button", name=decision).click()

    def call(self, tool, asks=None, **args):
        """Have the model call a tool, and return what it was told."""
        self.model.script(calls(tool, args), says("Done."))
        self.tab.start(f"Call {tool}")
        if asks:
            self.approve(asks)
        self.tab.wait_until("complete")
        return self.model.requests[-1]["messages"][-1]["content"]


@pytest.fixture
def operator(admin, server, model, new_tab):  # noqa: F811
    group = Group.objects.create(name=f"operators-{admin.username}")
    group.user_set.add(admin.id)
    for each in EXTENSIONS:
        ok(admin.put(f"admin/extensions/{each}", json={"is_enabled": True, "groups": [group.name]}))
    yield Operator(admin, new_tab(server.url, admin, viewport={"width": 1440, "height": 900}), model)
    for each in EXTENSIONS:
        ok(admin.put(f"admin/extensions/{each}", json={"is_enabled": False}))
    Extension.objects.filter(slug__in=EXTENSIONS).update(settings={}, secrets={})
    group.delete()
