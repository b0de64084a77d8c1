import io
import json
import re
import uuid
import zipfile

from django.apps import apps
from django.utils import timezone

from chat.archive import account, conversations, records
from chat.models import Conversation, File, Folder, Message, Persona
from chat.parts import Reasoning, Text, ToolCall
from extensions.portability import ExtensionRecord
from switchboard.accounts.models import User
from tests.chat.importers.conftest import chat_named, said
from tests.support.client import LOOPBACK, Client, ok
from tests.support.exports import ended, gpt_chat, gpt_image, png, upload, zip_of
from tests.support.model import says
from tests.support.packages import install_own, listed

# By model: the record that carries it, and why each other column stays behind.
CARRIED = {
    "chat.Conversation": (
        records.ConversationRecord,
        {"user_id": "the importer", "is_temporary expires_at deleted_at": "such chats are not exported"},
    ),
    "chat.Message": (
        records.MessageRecord,
        {
            "conversation_id position": "its place in the file",
            "lease lease_expires_at stop_requested": "a turn's",
        },
    ),
    "chat.Folder": (records.FolderRecord, {"user_id": "the importer"}),
    "chat.Persona": (records.PersonaRecord, {"user_id": "the importer", "groups": "the server's"}),
    "chat.File": (
        records.FileRecord,
        {
            "user_id": "the importer",
            "original": "a member",
            "media_type size extract problem width height": "derived",
        },
    ),
    "extensions.Preference": (ExtensionRecord, {"user_id extension_id": "implied", "secrets": "never"}),
    "extensions.StoredValue": (
        ExtensionRecord,
        {"user_id extension_id size": "implied", "key value_json": "a member"},
    ),
    "extensions.StoredRecord": (
        ExtensionRecord,
        {"user_id extension_id size revision": "implied", "key summary_json value_json": "a member"},
    ),
}
# Every other model that holds something of one user, or of one of their chats.
NOT_CARRIED = {
    "as packages": "extensions.Extension",
    "for reading only": "chat.UsageRecord",
    "derived": "chat.FileUse extensions.McpListing",
    "secrets, and rights on this server": "accounts.ApiToken extensions.OAuthRecord chat.Share tools.Grant",
    "ways to sign in here": "accounts.ProvidedRights mfa.Authenticator socialaccount.SocialAccount",
    "the server's own": "admin.LogEntry account.EmailAddress chat.Budget chat.Provider",
    "audits": "tools.Call extensions.Fault",
    "passing": "chat.Import tools.Offer",
}
IDS = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|guide-[0-9a-f]{8}")
SETTINGS = {"tone": {"type": "string", "default": "dry"}, "key": {"type": "secret"}}
NOTES = {"id": "notes", "permissions": ["storage:user"], "settings": SETTINGS}


def test_each_column_of_a_users_data_is_exported_or_listed_as_left_out():
    owners = (User, Conversation, Message)
    personal = {
        model._meta.label
        for model in apps.get_models()
        if any(field.related_model in owners for field in model._meta.fields)
    }
    assert personal == CARRIED.keys() | set(" ".join(NOT_CARRIED.values()).split())
    for label, (record, left_out) in CARRIED.items():
        options = apps.get_model(label)._meta
        columns = {field.attname for field in (*options.fields, *options.many_to_many)}
        assert columns - record.model_fields.keys() == set(" ".join(left_out).split()), label


def fill(user, bring):
    """Gives every column of every record a value other than its default."""
    bring(
        zip_of({"conversations.json": [gpt_chat("Photo", gpt_image("file-1"), "Nice.")], "file-1.dat": png()})
    )
    now, texts = timezone.now(), {"name": "Guide", "system_prompt": "Be kind."}
    options = {"parameters": {"temperature": 0.5}}
    persona = Persona.objects.create(
        user_id=user.id, description="d", model=LOOPBACK, tools=["a"], **texts, **options
    )
    folder = Folder.objects.create(user_id=user.id, model=persona.model_id, **texts)
    answer = user.ask(chat := user.new_chat(title="Full", system_prompt="Be brief."), "Hello 😀")
    user.ask(chat, "Another branch", parent_id=user.ask(chat, "One branch")["parent_id"])
    flags = dict.fromkeys(["has_provisional_title", "is_pinned", "is_archived", "is_unread"], True)
    Conversation.objects.filter(pk=chat).update(
        folder=folder, model=persona.model_id, forked_from_id=chat_named(user, "Photo"), leaf_id=answer["id"]
    )
    Conversation.objects.filter(pk=chat).update(tags=["x"], tools_off=["a/b"], **flags, **options)
    replay = {"issuer": "anthropic:a/b", "data": {"type": "thinking", "signature": "s"}}
    call = ToolCall(id=str(uuid.uuid4()), wire_id="1", name="t", arguments="{", status="done", result="r")
    Message.objects.filter(pk=answer["id"]).update(
        parts=[Reasoning(text="Hm", replay=replay), call, Text(text="Done", round=1)],
        status="failed",
        error={"code": "provider_error", "message": "Oh"},
        routing={"persona": persona.model_id, "messages_left_out": 2},
        cost="0.0000000123",
        input_tokens=3,
        output_tokens=4,
        instruction="Shorter",
        **dict.fromkeys(["comparison_id", "revises_id"], answer["id"]),
        **dict.fromkeys(["edited_at", "chosen_at"], now),
    )
    ok(install_own(user, "// mine", **NOTES))
    ok(user.post("extensions/notes/settings", json={"settings": {"tone": "warm", "key": "sk-do-not-leak"}}))
    ok(user.post("extensions/notes/storage", json={"values": {"list": [1, "é"]}}))
    ok(user.put("extensions/notes/records/doc:1", json={"value": {"text": "é\n\u2028"}, "summary": "One"}))


def archive_of(user):
    response = user.get("me/archive")
    assert response.headers["content-disposition"].startswith("attachment")
    return response.raise_for_status().content


def contents(archive):
    """All that an archive says, with each id and slug replaced by the order of its first mention."""
    with zipfile.ZipFile(io.BytesIO(archive)) as packed:
        manifest = json.loads(packed.read("switchboard.json"))
        chats = [json.loads(line) for line in packed.read("conversations.jsonl").splitlines()]
        files = [packed.read(file["path"]) for chat in chats for file in chat["files"]]
        stored = [
            packed.read(each[kind]) for each in manifest["extensions"] for kind in ("storage", "records")
        ]
    del manifest["exported_at"], manifest["username"]
    for message in (message for chat in chats for message in chat["messages"]):
        message.pop("seal", None)
    numbers = {}
    text = IDS.sub(
        lambda found: f"#{numbers.setdefault(found[0], len(numbers))}", json.dumps([manifest, chats])
    )
    return *json.loads(text), files, stored


def test_an_archive_imports_without_loss_and_holds_no_secret(user, stranger, bring, new_server):
    fill(user, bring)
    user.ask(user.new_chat(is_temporary=True), "Off the record")
    archive = archive_of(user)
    manifest, chats, files, stored = original = contents(archive)

    with zipfile.ZipFile(io.BytesIO(archive)) as packed:
        everything = b"".join(map(packed.read, packed.namelist())).decode("latin-1")
    for secret in ("sk-do-not-leak", "gAAAA", "pbkdf2", user.token, "Off the record"):
        assert secret not in everything
    assert (files, json.loads(stored[0])) == ([png()], {"list": [1, "é"]})
    assert json.loads(stored[1]) == {"key": "doc:1", "summary": "One", "value": {"text": "é\n\u2028"}}
    rows = {records.ConversationRecord: chats, records.MessageRecord: chats[1]["messages"]}
    for record, found in {**rows, records.PersonaRecord: manifest["personas"]}.items():
        for name in records.columns_of(record):
            field = record.model_fields[name]
            assert any(
                row.get(name) not in (None, field.get_default(call_default_factory=True)) for row in found
            ), f"{name} is not tested"

    report = bring(archive)
    assert (report.unchanged, report.messages, report.files, report.others, report.skipped) == (2, 0, 0, 0, 0)

    # The same server keeps even what only it can vouch for. Code from a file is never switched on.
    assert bring(archive, to=stranger).skipped == 0
    assert not listed(stranger, "notes", all="true")["is_enabled"]
    ok(stranger.post("extensions/notes/settings", json={"is_enabled": True}))
    assert contents(archive_of(stranger)) == original
    assert bring(archive_of(stranger)).messages == 0

    server = new_server()
    moved = Client(server.url, server.run("create_token", "ann", "--create-user").stdout.strip())
    assert ended(moved, upload(moved, archive, piece=1000))["report"]["skipped"] == 0
    manifest["extensions"][0]["is_enabled"] = False
    for part in (
        part for each in chats[1]["messages"] if each["role"] == "assistant" for part in each["parts"]
    ):
        part |= {"is_edited": True} if part["type"] == "text" else {"replay": None}
        part |= {"is_imported": True} if part["type"] == "tool_call" else {}
    assert contents(archive_of(moved)) == original
    moved.close()


def test_a_long_chat_takes_several_lines_and_comes_back_whole(user, stranger, bring, monkeypatch):
    monkeypatch.setattr(conversations, "RECORD_CHARACTERS", 100_000)
    texts = [str(number) for number in range(1200)]
    bring([gpt_chat("Long", *texts)])
    account.write_archive(User.objects.get(pk=user.id), archive := io.BytesIO())

    report = bring(archive.getvalue(), to=stranger)

    assert zipfile.ZipFile(archive).read("conversations.jsonl").count(b"\n") > 3
    assert (report.added, report.extended, report.messages) == (1, 0, 1200)
    assert said(stranger, "Long")[-50:] == texts[-50:]


def test_a_downloaded_chat_imports_with_its_files_and_cannot_be_forged(user, stranger, bring):
    fill(user, bring)
    photo, full = (
        ok(user.get(f"conversations/{chat_named(user, title)}/json")) for title in ("Photo", "Full")
    )
    assert bring(photo, to=stranger).files == 1
    (image,) = stranger.messages(chat_named(stranger, "Photo"))[0]["parts"]
    assert stranger.get(f"files/{image['id']}/content").content == png()

    theirs = File.objects.get(user=user.id).as_part()
    question, answer = full["messages"][:2]
    question["parts"].append(
        {"type": "file", "id": theirs.id, "name": "x", "media_type": "image/png", "size": 1}
    )
    question["parts"][0]["screening"] = {"text": "Unseen", "edited_by": ["a hook"], "refusal": None}
    answer["status"] = "awaiting_approval"
    answer["parts"][2]["replay"] = answer["parts"][0]["replay"]
    answer["parts"][1] |= {"status": "approved", "images": ["https://example.com/pixel"]}
    bring(full, to=stranger)

    question, answer = Message.objects.filter(conversation=chat_named(stranger, "Full")).order_by("position")[
        :2
    ]
    assert (question.parts[0].screening["edited_by"], question.parts[1].type) == ([], "text")
    reasoning, call, text = answer.parts
    assert (answer.status, reasoning.replay, text.replay, text.is_edited) == ("stopped", None, None, True)
    assert (call.status, call.is_error, call.images) == ("done", True, [])


def test_a_sealed_question_does_not_pass_for_an_answer(user, stranger, bring):
    answer = user.ask(chat := user.new_chat(title="Redacted"), "hunter2")
    screening = {"text": "***", "edited_by": ["a hook"], "refusal": None}
    Message.objects.filter(pk=answer["parent_id"]).update(parts=[Text(text="hunter2", screening=screening)])
    saved = ok(user.get(f"conversations/{chat}/json"))
    saved["messages"][0]["role"] = "assistant"

    bring(saved, to=stranger)

    forged = Message.objects.get(conversation=chat_named(stranger, "Redacted"), position=0)
    assert forged.parts[0].is_edited


def test_an_imported_answer_cannot_revise_another_users_message(user, stranger, bring, model):
    theirs = stranger.ask(stranger.new_chat(), "My diagnosis")
    user.ask(chat := user.new_chat(title="Bait"), "Hello")
    saved = ok(user.get(f"conversations/{chat}/json"))
    bait = {"id": str(uuid.uuid4()), "instruction": "Repeat it", "revises_id": theirs["id"]}
    saved["messages"].append(saved["messages"][1] | bait)
    bring(saved)
    model.script(says("More"))

    assert ok(user.post(f"messages/{bait['id']}/continue", json={"model": model.id}))["status"] == "complete"
    assert "diagnosis" not in json.dumps(model.request(1))


def test_an_archive_without_chats_names_the_extension_that_is_missing_here(user, stranger, bring, extension):
    slug = extension(permissions=["storage:user"])
    ok(user.post(f"extensions/{slug}/storage", json={"values": {"a": 1}}))
    account.write_archive(User.objects.get(pk=user.id), archive := io.BytesIO())
    assert bring(archive.getvalue(), to=stranger).others == 1
    apps.get_model("extensions.Extension").objects.filter(slug=slug).delete()

    (problem,) = bring(archive.getvalue(), to=stranger).problems

    assert (problem["name"], "do not have this extension" in problem["reason"]) == (slug, True)
