import json
import signal
import zipfile

import pytest
from django.utils import timezone

from chat import trash
from chat.importers import jsonstream
from chat.importers.errors import Unreadable
from chat.models import Conversation, Import
from tests.chat.importers.conftest import chat_named, said
from tests.support.client import Client, ok, refusal
from tests.support.exports import EPOCH, ended, gpt_chat, gpt_image, gpt_node, png, upload, zip_of
from tests.support.server import eventually

CHATS = [gpt_chat("Café 東京", "Ça va? 😀", "Oui.")]
TEXT = json.dumps(CHATS, ensure_ascii=False, indent=1)


def counts(report):
    return report.added, report.extended, report.unchanged, report.messages


def test_importing_again_adds_only_what_is_new(user, stranger, bring):
    first = [gpt_chat("A", "1", "2"), gpt_chat("B", "1", "2"), gpt_chat("C", "1", "2")]
    later = [gpt_chat("A", "1", "2", "3", "4"), gpt_chat("B", "1", "2", "3"), first[2], gpt_chat("D", "1")]
    assert counts(bring(first)) == counts(bring(first, to=stranger)) == (3, 0, 0, 6)
    ok(user.patch(f"conversations/{chat_named(user, 'A')}", json={"title": "Renamed"}))
    user.ask(chat_named(user, "B"), "Here")

    assert counts(bring(later)) == (1, 2, 1, 4)
    assert counts(bring(later)) == counts(bring(later + later)) == (0, 0, 4, 0)

    assert said(user, "Renamed") == ["1", "2", "3", "4"]
    assert said(user, "B")[:3] == ["1", "2", "Here"]
    assert len(user.messages(chat_named(user, "B"), branches="all")) == 5
    assert said(stranger, "A") == ["1", "2"]
    Conversation.objects.filter(user=user.id, title="C").update(deleted_at=timezone.now())
    assert counts(bring(first)) == (1, 0, 2, 0)
    assert said(user, "C") == ["1", "2"]
    # Too late to bring back, since the trash may have begun on it.
    Conversation.objects.filter(user=user.id, title="C").update(deleted_at=timezone.now() - trash.KEPT_FOR)
    assert counts(bring(first)) == (1, 0, 2, 2)


def test_the_zip_brings_the_images_that_its_json_alone_lacked(user, bring):
    chats = [gpt_chat("Photo", gpt_image("file-1", "Look"), "Nice.")]
    whole = zip_of({"conversations.json": chats, "file-1-cat.png": png()})
    assert bring(chats).missing_files == 1

    assert (counts(report := bring(whole)), report.files) == ((0, 1, 0, 0), 1)

    assert (counts(report := bring(whole)), report.files) == ((0, 0, 1, 0), 0)
    _, image = user.messages(chat_named(user, "Photo"))[0]["parts"]
    assert user.get(f"files/{image['id']}/content").content == png()


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.encode("utf-16-be"),
        zip_of(
            {"x/conversations.json": TEXT, "__MACOSX/x/._conversations.json": b"\0\5", "x/.DS_Store": b"\0"}
        ),
        zip_of({"My export\\conversations.json": TEXT.encode("utf-16")}),
        zip_of({"Downloads/export.zip": zip_of({"conversations.json": TEXT})}),
    ],
    ids=["bom", "utf-16", "no-bom", "finder", "powershell", "zipped-twice"],
)
def test_a_file_as_people_save_it(user, bring, saved):
    assert bring(saved).skipped == 0
    assert said(user, "Café 東京") == ["Ça va? 😀", "Oui."]


def test_what_no_database_holds_is_cleaned(user, bring):
    bring([gpt_chat("A\0B\ud83d", "x\udc00\0y \\u0000 😀", "z")])

    assert said(user, "AB\ufffd") == ["x\ufffdy \\u0000 😀", "z"]


def test_broken_conversations_are_named_and_the_rest_come_in(user, bring, monkeypatch):
    monkeypatch.setattr(jsonstream, "CHUNK_BYTES", 500)
    monkeypatch.setattr(jsonstream, "MAX_OBJECT_BYTES", 5000)
    loop = gpt_chat("Loop", a=gpt_node("b", "user", "1"), b=gpt_node("a", "assistant", "2"))
    chats = [gpt_chat("First", "1"), loop, {"title": "Bare"}, gpt_chat("Huge", *["x" * 500] * 40), None]
    text = json.dumps([*chats, gpt_chat("Mistyped", "TYPO"), gpt_chat("Last", "1")]).replace('"TYPO"', "oops")
    manifest = {
        "logical_files": {"conversations.json": {"files": [f"conversations-00{n}.json" for n in "012"]}}
    }
    shards = {"conversations-000.json": text, "conversations-002.json": "<html>"}

    report = bring(zip_of({"export_manifest.json": manifest, **shards}))

    assert (report.added, report.skipped) == (2, 7)
    assert said(user, "First") == said(user, "Last") == ["1"]
    causes = {
        "conversations-001.json": "does not hold it",
        "Loop": "each other's parents",
        "Bare": "no list of messages",
        "Huge": "larger than",
        "Number 5 in conversations-000.json": "empty",
        "Mistyped": "not valid JSON",
        "conversations-002.json": "nor valid JSON",
    }
    assert [each["name"] for each in report.problems] == list(causes)
    assert all(causes[each["name"]] in each["reason"] for each in report.problems)


def with_password():
    packed = bytearray(zip_of({"conversations.json": TEXT}))
    packed[packed.index(zipfile.stringCentralDir) + 8] |= 1
    return bytes(packed)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"[]", "holds no conversation"),
        (lambda: b'{"name": "left-pad"}', "holds no conversation"),
        (lambda: b"[1, 2]", "not a list of conversations"),
        (lambda: b"<!doctype html>", "nor valid JSON"),
        (png, "not JSON text"),
        (lambda: TEXT.encode("gb18030"), "UTF-8"),
        (lambda: b'{"a":' * 200_000, "nested more than"),
        (lambda: b"[" + b"{}," * 1_000_000, "are no conversations"),
        (lambda: b'{"mapping": {"a": [' + b"0," * 2_100_000 + b"0]}}", "could be read"),
        (lambda: zip_of({"conversations.json": b" " * (40 << 20)}), "would unpack to 40 MiB"),
        (lambda: zip_of({"a.zip": zip_of({"conversations.json": b" " * (40 << 20)})}), "would unpack"),
        (lambda: zip_of({"conversations.json": TEXT})[:-30], "not downloaded whole"),
        (lambda: zip_of({"photo.png": png()}), "no conversations.json"),
        (with_password, "password"),
        (lambda: {"format": "switchboard.conversation", "version": 2}, "newer Switchboard"),
    ],
)
def test_what_is_no_export_is_refused_with_its_cause(user, bring, make, cause):
    with pytest.raises(Unreadable, match=cause):
        bring(make())

    assert not Conversation.objects.filter(user=user.id)


def test_the_command_never_reports_a_false_success(server, user, tmp_path):
    whole = json.dumps([gpt_chat("One", "1"), {"title": "Bad\x1b[2J"}, gpt_chat("Two", "2")])
    (tmp_path / "cut.json").write_text(whole[:-40])
    (tmp_path / "unpacked").mkdir()
    (tmp_path / "unpacked" / "conversations.json").write_text(whole)

    tab = user.socket()
    cut = server.run("import_chats", user.username, tmp_path / "cut.json", check=False)
    tab.expect("chat.conversation.imported")
    done = server.run("import_chats", user.username, tmp_path / "unpacked")

    assert (cut.returncode, "cut off" in cut.stderr, "New conversations: 1" in cut.stdout) == (1, True, True)
    assert done.stdout.splitlines() == [
        "New conversations: 1",
        "New messages: 1",
        "Conversations already here: 1",
        "Skipped: 1",
        "  Bad [2J: It has no list of messages.",
    ]
    assert [job["status"] for job in ok(user.get("imports"))["results"]] == ["done", "failed"]


def test_an_upload_in_pieces_is_its_users_alone(server, user, stranger):
    content, socket = TEXT.encode(), user.socket()
    job = ok(user.post("imports", json={"name": "export.json", "size": len(content)}))
    path = f"imports/{job['id']}"

    def put(client, start, end):
        return client.put(f"{path}/content?offset={start}", content=content[start:end])

    assert refusal(user.post("imports", json={"name": "x", "size": 1 << 40})) == (413, "too_large")
    assert refusal(put(user, 100, 200)) == (400, "invalid_request")
    assert ok(put(user, 0, 100))["received"] == ok(put(user, 0, 100))["received"] == 100
    for response in (put(stranger, 100, None), stranger.get(path), stranger.delete(path)):
        assert refusal(response) == (404, "not_found")
    ok(put(user, 100, None))

    socket.expect("chat.conversation.imported")
    assert ended(user, job)["report"].items() >= {"added": 1, "messages": 2, "progress": 1}.items()
    assert ok(user.get(f"conversations/{chat_named(user, 'Café 東京')}"))["created_at"].startswith(
        "2024-01-01"
    )
    eventually(lambda: not list(server.data_dir.rglob(f"{job['id']}*")))
    cancelled = ok(user.post("imports", json={"name": "other.zip", "size": 2}))
    ok(user.put(f"imports/{cancelled['id']}/content", content=b"P"))
    ok(user.delete(f"imports/{cancelled['id']}"))
    assert not list(server.data_dir.rglob(f"{cancelled['id']}*"))
    assert [str(each.pk) for each in Import.objects.filter(user=user.id)] == [job["id"]]


def test_an_import_that_a_crash_cuts_off_is_finished_with_nothing_twice(new_server):
    server = new_server()
    user = Client(server.url, server.run("create_token", "ann", "--create-user").stdout.strip())
    texts = [str(number) for number in range(10_000)]
    job = upload(user, [gpt_chat("Long", *texts) | {"update_time": EPOCH}])
    (chat,) = eventually(lambda: ok(user.get("conversations"))["results"], 60)

    server.stop(signal.SIGKILL)
    server.start()

    assert ended(user, job)["status"] == "done"
    assert [each["content"] for each in user.messages(chat["id"], limit=3, branches="all")] == texts[-3:]
    exported = ok(user.get(f"conversations/{chat['id']}/json"))
    assert [each["parts"][0]["text"] for each in exported["messages"]] == texts
    assert exported["leaf_id"] == exported["messages"][-1]["id"]
    user.close()
