"""Times uploads, links and downloads: python -m tests.benchmarks.files

Beside each is the slowest answer that /healthz gave meanwhile, and how far the server's memory rose.
"""

import io
import os
import tempfile
import threading
import time
import uuid

import django
import httpx2
import psutil
from PIL import Image

from tests.support.client import Client, ok
from tests.support.files import picture, upload
from tests.support.server import Server


def measure(server, label, work):
    process, done = psutil.Process(server.process.pid), threading.Event()
    waits, memory = [], [process.memory_info().rss]

    def watch():
        while not done.wait(0.005):
            waits.append(other.get(f"{server.url}/healthz").elapsed.total_seconds())
            memory.append(process.memory_info().rss)

    with httpx2.Client(trust_env=False) as other:
        (watcher := threading.Thread(target=watch)).start()
        started = time.perf_counter()
        try:
            work()
        finally:
            took = time.perf_counter() - started
            done.set()
            watcher.join()
    rise = (max(memory) - memory[0]) / 2**20
    print(f"{label:36} {took * 1000:6.0f} ms {max(waits, default=0) * 1000:5.0f} ms {rise:4.0f} MiB")


def long_chat(user, length):
    from chat.models import Conversation, Message
    from chat.parts import Text

    chat, ids = user.new_chat(), [None, *(uuid.uuid4() for _ in range(length))]
    fields = {"conversation_id": chat, "status": "complete", "parts": [Text(text="Some words. " * 60)]}
    Message.objects.bulk_create(
        Message(id=ids[n + 1], parent_id=ids[n], position=n, role=["user", "assistant"][n % 2], **fields)
        for n in range(length)
    )
    Conversation.objects.filter(pk=chat).update(leaf_id=ids[-1])
    return chat


def run(server, user):
    Image.effect_noise((4032, 3024), 20).convert("RGB").save(photo := io.BytesIO(), "JPEG", quality=90)
    uploads = {
        "22 bytes of text": b"A very small document.",
        "1.9 MB of CSV": "José,Málaga,12.50\r\n".encode("cp1252") * 100_000,
        "a 12-megapixel photo": photo.getvalue(),
        "48 MiB": picture() + bytes(48 << 20),
    }
    upload(user, "warm-up", b"Hi")
    for name, content in uploads.items():
        measure(server, f"Upload {name}", lambda content=content: upload(user, "file", content))
    for length in (1000, 10_000):
        chat = f"conversations/{long_chat(user, length)}"
        measure(server, f"Share {length:,} messages", lambda chat=chat: ok(user.post(f"{chat}/shares")))
        for path in (f"{chat}/markdown", f"{chat}/json"):
            label = f"Download {length:,} as {path.rpartition('/')[2]}"
            measure(server, label, lambda path=path: user.get(path).raise_for_status())


def main():
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder).start()
        try:
            os.environ.update(server.environment, DJANGO_SETTINGS_MODULE="switchboard.settings")
            django.setup()
            token = server.run("create_token", "bench", "--create-user").stdout.strip()
            run(server, Client(server.url, token))
        finally:
            server.stop()


if __name__ == "__main__":
    main()
