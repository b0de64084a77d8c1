import base64
import io
import json
import socket
import uuid
from datetime import timedelta

import psutil
import pytest
from django.core.files.storage import default_storage
from django.utils import timezone
from PIL import Image

from chat import retention, trash
from chat.files.store import keep_files_of, write_bytes
from chat.models import Conversation, File, Message, ProviderModel
from switchboard.accounts.models import User
from tests.extensions.starlark import scripts
from tests.support import exports
from tests.support.client import LOOPBACK, ok, refusal
from tests.support.files import SAMPLES, picture, post_file, upload
from tests.support.loop import run
from tests.support.model import Gate, says

REDACT = """
    def on_chat_message_send(ctx, event):
        return {"content": event["content"].replace("hunter2", "***")}
"""
SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'


def stored_names(user):
    return default_storage.listdir(user.id)[1]


def send(user, chat, **fields):
    return user.post(f"conversations/{chat}/messages", json={"model": LOOPBACK, **fields})


def images_in(request):
    contents = [message["content"] for message in request["messages"]]
    pieces = [piece for content in contents if isinstance(content, list) for piece in content]
    return [piece["image_url"]["url"] for piece in pieces if piece["type"] == "image_url"]


def test_a_model_gets_text_and_images_in_every_later_turn(user, model):
    note = upload(user, "C:\\Users\\me\\no\0te\u202e é.txt", "Tea\0 at five".encode("utf-16"))
    photo = upload(user, "photo.dat", picture((4000, 1000), "JPEG"))
    model.script(says("Seen"), says("Still"))
    user.ask(chat := user.new_chat(), "", model.id, files=[note, photo])
    user.ask(chat, "And?", model.id)

    for request in model.requests:
        assert (
            request["messages"][0]["content"][0]["text"] == '<file name="note é.txt">\nTea at five\n</file>'
        )
        [url] = images_in(request)
        assert url.startswith("data:image/jpeg;base64,")
        assert Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).size == (2000, 500)
    assert [part["name"] for part in user.messages(chat)[0]["parts"]] == ["note é.txt", "photo.dat"]
    assert ok(user.get(f"conversations/{chat}"))["title"] == "note é.txt"
    assert ok(user.get(f"files/{note}/text"))["text"] == "Tea at five"


def test_a_model_without_vision_refuses_a_new_image_but_can_go_on_with_the_chat(user, model, admin):
    ProviderModel.objects.filter(provider=model.provider["id"]).update(sees_images_override=False)
    ok(admin.post(f"admin/providers/{model.provider['id']}/refresh"))
    answer = user.ask(chat := user.new_chat(), "Look", model.id, files=[upload(user, "a.png", picture())])
    assert answer["status"] == "failed"
    assert "image" in answer["error"]["message"]
    model.script(says("Fine"))
    assert user.ask(chat, "Never mind", model.id)["content"] == "Fine"
    assert "a.png is not included" in json.dumps(model.requests)


def test_hooks_see_a_files_text_and_their_edit_outlasts_them(user, admin, model):
    file, chat = upload(user, ".env", b"KEY=hunter2"), user.new_chat()
    model.script(*[says("Fine")] * 3)
    hook = ok(scripts.upload(admin, REDACT))["id"]
    try:
        answer = user.ask(chat, "Read it", model.id, files=[file])
    finally:
        scripts.switch_off(admin, hook)
    user.ask(chat, "Again", model.id)
    user.ask(chat, "Edited", model.id, replaces=answer["parent_id"], files=[file])
    for request in map(json.dumps, model.requests):
        assert "KEY=***" in request
        assert "hunter2" not in request


def test_another_users_file_looks_missing(user, stranger):
    text, image = upload(user, "a.txt", b"Mine"), upload(user, "a.png", picture())
    chat = stranger.new_chat()

    def replies(text, image):
        paths = [f"files/{text}", f"files/{text}/content", f"files/{text}/text", f"files/{image}/image"]
        tried = [*map(stranger.get, paths), stranger.delete(paths[0]), send(stranger, chat, files=[text])]
        return [(reply.status_code, reply.text) for reply in tried]

    assert (seen := replies(text, image)) == replies(str(uuid.uuid4()), uuid.uuid4())
    assert {status for status, _ in seen} == {404}
    assert user.get(f"files/{text}/content").content == b"Mine"


@pytest.mark.parametrize("name", ["x.svg", "x.html", "x.png"])
def test_nothing_active_is_served_inline(user, name):
    file = upload(user, name, SVG)
    headers = user.get(f"files/{file}/content").headers
    assert headers["content-type"] == "application/octet-stream"
    assert headers["content-disposition"] == f'attachment; filename="{name}"'
    assert headers["x-content-type-options"] == "nosniff"
    assert "sandbox" in headers["content-security-policy"]
    assert refusal(user.get(f"files/{file}/image")) == (404, "not_found")


def test_a_refused_upload_leaves_nothing(user):
    reply = post_file(user, "scan.pdf", (SAMPLES / "scanned.pdf").read_bytes())
    assert refusal(reply) == (422, "unreadable_file")
    assert "is a scan" in reply.text
    assert refusal(user.post("files", files={"file": b"Hi"})) == (400, "invalid_request")
    assert refusal(post_file(user, "big.txt", bytes((50 << 20) + 1))) == (413, "too_large")
    assert refusal(send(user, user.new_chat(), content=" ", files=[])) == (400, "invalid_request")
    assert stored_names(user) == []


def test_a_download_waits_for_its_reader(user, server):
    process, content = psutil.Process(server.process.pid), picture() + bytes(48 << 20)
    file = upload(user, "padded.png", content)
    before = process.memory_info().rss
    with socket.create_connection(("127.0.0.1", server.port)) as idle_reader:
        head = f"GET /api/v1/files/{file}/content HTTP/1.0\r\nHost: x\r\nAuthorization: Bearer {user.token}"
        idle_reader.sendall(f"{head}\r\n\r\n".encode())
        assert b"200" in idle_reader.recv(20)
        assert user.get(f"files/{file}/content").content == content
        assert process.memory_info().rss - before < 32 << 20
    ok(user.delete(f"files/{file}"))


def test_bytes_go_with_their_last_chat_or_their_user(user):
    file, chat = upload(user, "a.txt", b"Kept"), user.new_chat()
    first = user.ask(chat, "One", files=[file])
    assert refusal(user.delete(f"files/{file}")) == (409, "conflict")
    edited = user.ask(chat, "Two", replaces=first["parent_id"])
    assert "Kept" in edited["content"]
    assert "Kept" not in user.ask(chat, "Three", replaces=first["parent_id"], files=[])["content"]
    fork = ok(user.post(f"messages/{edited['id']}/fork", json={}))["id"]

    trash.erase(Conversation.objects.filter(pk=chat))
    assert ok(user.get(f"files/{file}/text"))["text"] == "Kept"
    trash.erase(Conversation.objects.filter(pk=fork))
    assert stored_names(user) == []

    user.ask(user.new_chat(), "", files=[upload(user, "sent.txt", b"Sent")])
    upload(user, "unsent.txt", b"Unsent")
    User.objects.get(pk=user.id).delete()
    assert stored_names(user) == []


def test_a_withdrawn_message_gives_its_own_files_back(user, model):
    shared, own = upload(user, "shared.txt", b"Hi"), upload(user, "own.txt", b"Hi")
    model.script([gate := Gate(), says("Done")])
    line, chat = user.socket(), user.new_chat()
    running = line.ask("One", model.id, conversation_id=chat, files=[shared])
    queued = line.ask("Two", conversation_id=chat, files=[shared, own])
    ok(user.post(f"messages/{queued['id']}/withdraw"))
    gate.open()
    line.ending(running)
    assert [user.delete(f"files/{file}").status_code for file in (shared, own)] == [409, 204]


def test_only_old_unsent_uploads_are_swept(user):
    sent, old, recent = (upload(user, "a.txt", b"Hi") for _ in range(3))
    user.ask(user.new_chat(), "", files=[sent])
    File.objects.filter(pk__in=[sent, old]).update(created_at=timezone.now() - timedelta(days=8))
    run(retention.sweep())
    assert {name.partition(".")[0] for name in stored_names(user)} == {sent, recent}


def test_imported_files_are_read_when_first_needed_and_only_the_newest_images_go(user, model):
    chat = Conversation.objects.get(pk=user.new_chat())
    contents = {"notes.txt": b"From before", "broken.pdf": b"%PDF-1.7", "old.png": picture()}
    notes, broken, image = (write_bytes(user.id, name, io.BytesIO(each)) for name, each in contents.items())
    File.objects.bulk_create([notes, broken, image])
    assert user.get(f"files/{image.pk}/image").headers["content-type"] == "image/png"
    parts = [notes.as_part(), broken.as_part(), *(image.as_part() for _ in range(22))]
    message = Message.objects.create(
        conversation=chat, position=0, role="user", status="complete", parts=parts
    )
    keep_files_of([message])
    Conversation.objects.filter(pk=chat.pk).update(leaf_id=message.pk)

    model.script(says("Fine"))
    assert user.ask(chat.pk, "Well?", model.id)["content"] == "Fine"
    assert "From before" in (request := json.dumps(model.requests))
    assert "broken.pdf could not be read" in request
    assert len(images_in(model.requests[0])) == 20
    assert "damaged" in user.get(f"files/{broken.pk}/text").text


def test_uploads_and_imports_stop_at_the_quota(user, stranger):
    File.objects.filter(pk=(large := upload(user, "large.txt", b"Large"))).update(size=(5 << 30) - 3)
    upload(user, "fits.txt", b"Hi")
    reply = post_file(user, "more.txt", b"Hi")
    assert refusal(reply) == (413, "no_room")
    assert "more than 5 GiB" in reply.text
    assert len(stored_names(user)) == 4
    upload(stranger, "theirs.txt", b"Hi")

    chat = exports.gpt_chat("Photo", exports.gpt_image("file-1"), "Nice.")
    export = exports.zip_of({"conversations.json": [chat], "file-1.dat": exports.png()})
    report = exports.ended(user, exports.upload(user, export))["report"]
    assert (report["added"], report["files"]) == (1, 0)
    assert "more than 5 GiB" in report["problems"][0]["reason"]

    ok(user.delete(f"files/{large}"))
    upload(user, "more.txt", b"Hi")
