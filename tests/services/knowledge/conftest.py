import uuid

import pytest

from extensions.models import Extension
from tests.browser.conftest import browser, new_tab, tab  # noqa: F401
from tests.extensions.sidecar.support import result_of, use
from tests.services.knowledge import handbook
from tests.support.client import ok
from tests.support.model import ScriptedModel
from tests.support.server import eventually

SIDECAR = "knowledge-index"


class Owner:
    """A user who keeps documents, as the page does, and searches them through a model."""

    def __init__(self, user, model, server):
        self.user, self.model = user, model
        self.folder = server.data_dir / "sidecars" / SIDECAR / "users" / user.id

    def _put(self, kind, value, **summary):
        id = uuid.uuid4().hex[:10]
        ok(
            self.user.put(
                f"extensions/knowledge/records/{kind}:{id}", json={"value": value, "summary": summary}
            )
        )
        return id

    def collect(self, name, documents):
        collection = self._put("collection", {}, name=name)
        return [
            self._put("document", text, name=each, collection=collection) for each, text in documents.items()
        ]

    def call(self, query, **args):
        return use(self.user, self.model, "search_knowledge", query=query, **args)

    def search(self, query, **args):
        return result_of(self.call(query, **args))

    def finds(self, query, **args):
        return [each["document"] for each in self.search(query, **args)["passages"]]

    def wait_until_indexed(self, seconds=120):
        eventually(lambda: "note" not in self.search("anything"), seconds)

    def index_holds(self, word):
        return any(word.encode() in file.read_bytes() for file in self.folder.glob("*.sqlite3*"))


@pytest.fixture
def owner(user, model, server):
    return Owner(user, model, server)


@pytest.fixture(scope="package")
def model_folder():
    return handbook.model_folder()


@pytest.fixture
def knowledge(admin):
    """Switches both packages on, and returns a function that changes the sidecar's settings."""

    def change(is_enabled=True, **settings):
        ok(admin.put(f"admin/extensions/{SIDECAR}", json={"is_enabled": is_enabled, "settings": settings}))

    ok(admin.put("admin/extensions/knowledge", json={"is_enabled": True}))
    change(embeddings="off")
    yield change
    change(False, **dict.fromkeys(Extension.objects.get(slug=SIDECAR).release.manifest.settings))
    ok(admin.put("admin/extensions/knowledge", json={"is_enabled": False}))


@pytest.fixture
def embedder(admin):
    """A provider of its own, since a scripted reply goes to whichever request comes next."""
    scripted, name = ScriptedModel().start(), f"vectors-{uuid.uuid4().hex[:8]}"
    form = {"name": name, "kind": "openai", "base_url": scripted.url, "api_key": scripted.key}
    provider = ok(admin.post("admin/providers", json=form))
    scripted.id = f"{name}/scripted"
    yield scripted
    admin.delete(f"admin/providers/{provider['id']}")
    scripted.close()
