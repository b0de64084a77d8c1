"""Each product as the browser benchmark needs it: signed in, with chats of given lengths."""

import json
from contextlib import contextmanager
from dataclasses import dataclass

from tests.benchmarks import open_webui, products
from tests.benchmarks.page_samples import history
from tests.support.client import ok

LENGTHS = (100, 1000, 10_000)


@dataclass
class Site:
    url: str
    # As Playwright takes it.
    storage_state: dict
    # Ids by length.
    chats: dict
    composer: str
    answers: str
    model_prefix: str = ""
    server: object = None


def signed_in_with(cookies, url, **stored):
    fixed = {"domain": "127.0.0.1", "path": "/", "expires": -1, "httpOnly": False, "secure": False}
    return {
        "cookies": [
            {"name": name, "value": value, "sameSite": "Lax", **fixed} for name, value in cookies.items()
        ],
        "origins": [{"origin": url, "localStorage": [{"name": k, "value": v} for k, v in stored.items()]}],
    }


def seed_switchboard():
    """Runs in the server's own shell."""
    from django.test import Client

    from chat.models import Conversation, Message
    from chat.parts import Text
    from switchboard.accounts.models import User

    user, chats = User.objects.get(username="u0"), {}
    for length in LENGTHS:
        chat = Conversation(user=user, title=f"Chat of {length}", model=f"bench/{open_webui.QUICK_MODEL}")
        messages = []
        for position, (role, text) in enumerate(history(length)):
            place = {"conversation": chat, "parent_id": chat.leaf_id, "position": position}
            messages.append(Message(**place, role=role, status="complete", parts=[Text(text=text)]))
            chat.leaf_id = messages[-1].pk
        chat.save()
        Message.objects.bulk_create(messages)
        chats[length] = str(chat.pk)
    session = Client()
    session.force_login(user)
    print(json.dumps([{name: each.value for name, each in session.cookies.items()}, list(chats.items())]))


@contextmanager
def switchboard():
    with products.switchboard(1) as running:
        server = running.server
        seeded = server.run("shell", "-c", f"import {__name__} as sites; sites.seed_switchboard()")
        cookies, chats = json.loads(seeded.stdout.splitlines()[-1])
        state = signed_in_with(cookies, server.url)
        yield Site(
            server.url, state, dict(chats), "#composer", ".message.assistant .markdown", "bench/", server
        )


@contextmanager
def peer():
    url = open_webui.URL
    with products.open_webui_peer(1), open_webui.admin_client() as api:

        def post(path, body):
            return ok(api.post(path, json=body))

        post("/users/user/settings/update", {"ui": {"showChangelog": False, "showUpdateToast": False}})
        chats = {
            length: post("/chats/new", open_webui.chat_of(f"Chat of {length}", history(length)))["id"]
            for length in LENGTHS
        }
        state = signed_in_with({"token": api.token}, url, token=api.token, sidebar="true", locale="en-US")
        yield Site(url, state, chats, "#chat-input", "#response-content-container")
