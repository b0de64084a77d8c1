import json
import re
import uuid

import pytest
from django.apps import apps
from django.contrib import admin as django_admin
from django.db import connection
from django.urls import reverse

from chat.models import Conversation, Folder, Message, Persona, UsageRecord
from chat.parts import Text
from extensions.models import Fault
from switchboard.accounts.models import User
from tests.support.client import LOOPBACK, ok, refusal, signed_in
from tests.support.exports import png
from tests.support.model import calls, says
from tests.support.packages import install_own
from tests.support.server import eventually
from tools.models import Call

SCRIPT = """
def count(ctx, args): return int(args["text"])
def on_chat_message_send(ctx, event): return {}[event["content"]]
"""
TOOL = {"name": "count", "description": "Counts", "parameters": {"type": "object"}}


@pytest.fixture
def word(user, model, extension):
    """A word that the user has written wherever a user can write."""
    word = f"private{uuid.uuid4().hex[:8]}"
    hooks = {"hooks": {"chat.message.send": {"async": True}}, "permissions": ["events:chat.message.send"]}
    extension(SCRIPT, tier="starlark", tools=[TOOL], **hooks)
    chat = user.new_chat(title=word, system_prompt=word)
    file = ok(user.post("files", params={"name": f"{word}.png"}, content=png()))
    model.script(calls("count", {"text": word}), says(word))
    assert user.ask(chat, f"It is {word}", model.id, files=[file["id"]])["content"] == word
    eventually(lambda: Fault.objects.filter(user=user.id).count() >= 2)
    ok(user.post(f"conversations/{chat}/shares", json={}))
    ok(user.post("files", params={"name": f"{word}.txt"}, content=word))
    job = ok(user.post("imports", json={"name": word, "size": 100}))
    ok(user.put(f"imports/{job['id']}/content", content=word))
    ok(install_own(user, id="notes", permissions=["storage:user"], settings={"tone": {"type": "string"}}))
    ok(user.post("extensions/notes/settings", json={"settings": {"tone": word}}))
    ok(user.post("extensions/notes/storage", json={"values": {word: word}}))
    Folder.objects.create(user_id=user.id, name=word, system_prompt=word)
    Persona.objects.create(user_id=user.id, name=word, system_prompt=word, model=LOOPBACK)
    return word


def tables_holding(word):
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.django_table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            if word in str(cursor.fetchall()):
                found.add(table)
    return found


def test_no_page_of_the_admin_shows_what_a_user_wrote(server, admin, user, word):
    browser = signed_in(server.url, admin.username, admin.password)
    paths = ["/admin/", reverse("admin:tools_call_export"), f"/admin/accounts/user/{user.id}/delete/"]
    for model in filter(django_admin.site.is_registered, apps.get_models()):
        paths.append(listing := f"/admin/{model._meta.app_label}/{model._meta.model_name}/")
        owners = [field.name for field in model._meta.fields if field.related_model is User]
        rows = [row for owner in owners for row in model.objects.filter(**{owner: user.id})]
        rows += (
            model.objects.filter(pk__in=Fault.objects.filter(user=user.id).values("extension"))
            if hasattr(model, "faults")
            else []
        )
        for row in rows or model.objects.all()[:1]:
            paths += [f"{listing}{row.pk}/{page}/" for page in ("change", "delete", "history")]

    pages = {path: browser.get(path, follow_redirects=True) for path in paths}
    selected = {"action": "delete_selected", "_selected_action": user.id}
    token = {"csrfmiddlewaretoken": browser.cookies["switchboard_csrf"]}
    pages["delete selected"] = browser.post("/admin/accounts/user/", data=selected | token)

    assert {page.status_code for page in pages.values()} <= {200, 403}
    assert [path for path, page in pages.items() if word in page.text] == []
    assert any(re.search(r"count: .*…", page.text, re.DOTALL) for page in pages.values()), "no fault was seen"


@pytest.mark.parametrize("by", ["user", "admin"])
def test_deleting_an_account_leaves_only_figures(server, admin, user, stranger, word, by):
    kept = stranger.ask(stranger.new_chat(), "Mine")
    long = Conversation.objects.create(
        user_id=user.id, deleted_at=None if by == "user" else "2099-01-01T00:00Z"
    )
    Message.objects.bulk_create(
        Message(conversation=long, position=position, role="user", status="complete", parts=[Text(text=word)])
        for position in range(10_000 if by == "user" else 10)
    )
    # As with an audit policy that records them.
    Call.objects.filter(user=user.id).update(arguments=json.dumps(word), result=word)
    (call,) = Call.objects.filter(user=user.id)
    stored = [path for path in server.data_dir.rglob("*") if path.is_file() and user.id in str(path)]
    stored += server.data_dir.rglob(f"{apps.get_model('chat.Import').objects.get(user=user.id).pk}*")
    assert len(stored) >= 3
    eventually(lambda: {"chat_message", "chat_searchentry", "tools_call"} <= tables_holding(word))

    if by == "user":
        assert refusal(user.post("me/deletion", json={"password": "wrong"})) == (403, "forbidden")
        ok(user.post("me/deletion", json={"password": user.password}))
    else:
        browser = signed_in(server.url, admin.username, admin.password)
        form = {"action": "delete_selected", "_selected_action": user.id, "post": "yes"}
        token = {"csrfmiddlewaretoken": browser.cookies["switchboard_csrf"]}
        assert browser.post("/admin/accounts/user/", data=form | token).status_code == 302

    assert refusal(user.get("me")) == (401, "not_authenticated")
    # Search follows a moment later.
    eventually(lambda: tables_holding(word) == set())
    assert [path for path in stored if path.exists()] == []
    assert Call.objects.get(pk=call.pk).user_id is None
    assert UsageRecord.objects.filter(user=user.id).count() == 2
    assert stranger.message(kept["id"])["content"] == kept["content"]


def test_a_token_cannot_delete_an_account_that_has_no_password(user):
    User.objects.filter(pk=user.id).update(password="!")

    assert ok(user.get("me/deletion")) == {"asks_for": "username"}
    assert refusal(user.post("me/deletion", json={"username": user.username})) == (403, "forbidden")


def test_the_only_admin_stays(admin):
    admins = User.objects.filter(is_superuser=True, is_active=True).exclude(pk=admin.id)
    others = User.objects.filter(pk__in=list(admins.values_list("pk", flat=True)))
    others.update(is_active=False)
    try:
        assert refusal(admin.post("me/deletion", json={"password": admin.password})) == (409, "conflict")
    finally:
        others.update(is_active=True)
    assert ok(admin.get("me"))["role"] == "admin"
