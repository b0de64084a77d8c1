"""Each product as the browser benchmark needs it: signed in, with chats of given lengths."""

import json
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2

from tests.benchmarks import open_webui, products
from tests.benchmarks.page_samples import history

LENGTHS = (100, 1000, 10_000)
QUICK_MODEL = "text-20-0"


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
        chat = Conversation(user=user, title=f"Chat of {length}", model=f"bench/{QUICK_MODEL}")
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


def peer_chat(length):
    messages, parent = {}, None
    for role, text in history(length):
        message = {
            "id": str(uuid.uuid4()),
            "parentId": parent,
            "childrenIds": [],
            "role": role,
            "content": text,
        }
        message |= {
            "timestamp": int(time.time()),
            "model": QUICK_MODEL,
            "models": [QUICK_MODEL],
            "done": True,
        }
        if parent:
            messages[parent]["childrenIds"].append(message["id"])
        messages[parent := message["id"]] = message
    history_ = {"messages": messages, "currentId": parent}
    return {"chat": {"title": f"Chat of {length}", "models": [QUICK_MODEL], "history": history_}}


@contextmanager
def peer():
    url = open_webui.URL
    with (
        products.open_webui_peer(1),
        httpx2.Client(base_url=f"{url}/api/v1", timeout=900, trust_env=False) as api,
    ):

        def post(path, body):
            return api.post(path, json=body).raise_for_status().json()

        token = post("/auths/signin", {"email": "a@example.com", "password": open_webui.PASSWORD})["token"]
        api.headers["Authorization"] = f"Bearer {token}"
        post("/users/user/settings/update", {"ui": {"showChangelog": False, "showUpdateToast": False}})
        chats = {length: post("/chats/new", peer_chat(length))["id"] for length in LENGTHS}
        state = signed_in_with({"token": token}, url, token=token, sidebar="true", locale="en-US")
        yield Site(url, state, chats, "#chat-input", "#response-content-container")
