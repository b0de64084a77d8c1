"""A scripted provider with several accounts, each of which behaves as the test says."""

import uuid

from aiohttp import web

from tests.support.client import ok
from tests.support.model import ScriptedModel, says
from tests.support.model_wires import Refusal


class Replies:
    """Takes the place of the queue of replies, and asks the provider for each."""

    def __init__(self, provider):
        self._provider = provider

    def popleft(self):
        provider = self._provider
        provider.used.append(number := provider.keys.index(provider.key_of(provider.headers[-1])))
        reply = provider.behave(number, provider.requests[-1])
        return reply if isinstance(reply, list) else [reply]


class Accounts(ScriptedModel):
    def __init__(self, count=1):
        super().__init__()
        self.keys = [f"sk-account-{uuid.uuid4().hex}" for _ in range(count)]
        # The number of the key that each request came with.
        self.used = []
        # By key number. A key that is not here answers "Hi".
        self.replies = {}
        self._replies = Replies(self)

    def behave(self, number, request):
        return self.replies.get(number, says("Hi"))

    def add_to(self, admin, **fields):
        self.name = f"test-{uuid.uuid4().hex[:8]}"
        form = {"name": self.name, "kind": "openai", "base_url": self.url, "api_key": self.keys[0], **fields}
        self.path = f"admin/providers/{ok(admin.post('admin/providers', json=form))['id']}"
        for key in self.keys[1:]:
            ok(admin.post(f"{self.path}/keys", json={"api_key": key}))
        self.id = f"{self.name}/{self.models[0]}"
        return self

    def pool(self, admin):
        providers = ok(admin.get("admin/providers", params={"limit": 500}))["results"]
        return next(each["keys"] for each in providers if each["name"] == self.name)

    @staticmethod
    def key_of(headers):
        return headers.get("Authorization", "").removeprefix("Bearer ")

    def _check_key(self, request: web.Request):
        if self.key_of(request.headers) not in self.keys:
            raise Refusal(f"Incorrect API key provided: {self.key_of(request.headers)}", 401)
