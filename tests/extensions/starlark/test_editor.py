"""The admin's script editor, and what the review page says of a script."""

import html
import json

import httpx2
import pytest
from django.test import Client as Session

from extensions.models import Extension, Fault
from switchboard.accounts.models import User
from tests.extensions.starlark.scripts import fields_for, result, stored
from tests.support.packages import manifest
from tests.support.server import PATIENCE

NEW = "/admin/extensions/extension/script/"
COUNTER = """def count(ctx, args):
    ctx.log("counting")
    ctx.events.publish("notes.counted")
    return [ctx.storage.add("n"), ctx.storage.get("n"), ctx.storage.keys()]
"""
COUNTING = {"permissions": ["storage:user", "events:notes.*"]}


def session_of(user):
    """Not through the form, which throttles the many sign-ins that come from one address."""
    session = Session()
    session.force_login(User.objects.get(pk=user.id))
    cookies = {name: cookie.value for name, cookie in session.cookies.items()}
    return httpx2.Client(base_url=user.url, cookies=cookies, timeout=PATIENCE, trust_env=False)


@pytest.fixture
def submit(admin):
    """Presses a button of the editor, and returns the text of the page that follows."""
    session = session_of(admin)
    session.get(NEW)

    def press(button, source, url=NEW, target="", argument="", **fields):
        fields = fields_for(source, **fields)
        form = {"script": fields.pop("files")["main.star"].replace("\n", "\r\n"), button: "1"}
        form |= {"manifest": json.dumps(manifest(**fields)), "target": target, "argument": argument}
        form["csrfmiddlewaretoken"] = session.cookies["switchboard_csrf"]
        response = session.post(url, data=form, follow_redirects=True)
        assert response.status_code == 200
        return html.unescape(response.text)

    yield press
    session.close()


def editor_of(slug):
    return f"{NEW}{Extension.objects.get(slug=slug).release_id}/"


def test_a_new_script_waits_for_review_which_says_what_it_can_do(submit):
    source = "def on_chat_message_send(ctx, event): pass\ndef on_chat_message_received(ctx, event): pass"

    page = submit("save", source, id="test-new", permissions=["storage:user", "dom:frame"])

    assert Extension.objects.get(slug="test-new").release is None
    for claim in ("in a sandbox", "choose another model", "appear whole", "dom:frame, which a script cannot"):
        assert claim in page
    assert "ublishes" not in page


def test_an_edit_runs_at_once_and_keeps_the_other_files(user, script, submit):
    source = "def one(ctx, args):\n    return 1\n"
    slug = script(source, files={"main.star": source, "README.md": "Notes"})

    page = submit("save", source.replace("1", "2"), editor_of(slug), id=slug)

    assert "now the running release" in page
    files = dict(Extension.objects.get(slug=slug).release.files.values_list("path", "content"))
    assert (bytes(files["README.md"]), bytes(files["main.star"])) == (
        b"Notes",
        source.replace("1", "2").encode(),
    )
    assert result(user, "one") == 2


def test_the_editor_never_overwrites_another_extension(script, submit):
    first, second = script(""), script("")

    assert "is taken" in submit("save", "x = 1", id=first)
    assert f"must stay {second}" in submit("save", "x = 1", editor_of(second), id=first)
    assert Extension.objects.get(slug=first).releases.count() == 1


def test_trying_reads_what_is_stored_and_changes_nothing(admin, script, submit):
    slug = script(COUNTER, **COUNTING)
    result(admin, "count")
    socket = admin.socket()

    page = submit("try", COUNTER, editor_of(slug), "count", id=slug, **COUNTING)
    submit("try", "def count(ctx, args): fail()", editor_of(slug), "count", id=slug)

    for text in ('[2, 2, ["n"]]', "Would set n to 2", "Would publish notes.counted", "Log: counting"):
        assert text in page
    socket.ending(socket.ask("Hello"))
    assert not socket.all_seen("notes.*")
    assert stored(slug, "n") == 1
    assert Extension.objects.get(slug=slug).releases.count() == 1
    assert not Fault.objects.filter(extension__slug=slug)


@pytest.mark.parametrize(
    ("body", "argument", "expected"),
    [
        (
            'return {"content": event["content"] + event["role"]}',
            '{"content": "Hi "}',
            '{"content": "Hi user"}',
        ),
        ("return None", "", "let this pass unchanged"),
        ('return ctx.reject("Not " + "today")', "", "Not today"),
        ('return {"role": "x"}', "", "but not 'role'"),
        ("return 1 + event", "", 'data-line="2" data-column="12"'),
        ("return (", "", "Parse error"),
        ('return "x" * (2000000000 + len(event))', "", "It crashed"),
        ("return None", "{", "not valid JSON"),
    ],
)
def test_trying_a_hook(submit, body, argument, expected):
    source = f"def on_chat_message_send(ctx, event):\n    {body}\n"

    assert expected in submit("try", source, target="chat.message.send", argument=argument)


def test_only_a_superuser_has_the_editor(admin, user):
    User.objects.filter(pk=user.id).update(is_staff=True)

    assert session_of(user).get(NEW).status_code == 403
    assert session_of(admin).get(NEW).status_code == 200
