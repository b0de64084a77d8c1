"""Importing while someone chats: `python -m tests.benchmarks.imports [--messages N | --megabytes N]`.

A ChatGPT ZIP goes up in pieces, as the page sends it. Meanwhile one other user keeps one answer of chunks
20 ms apart streaming, and another asks for a short one ten times a second.
Then the importing user imports the file again, downloads their
archive and deletes their account. Memory is the peak of the server, and of the process that it starts.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import threading
import time
import uuid
import zipfile
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import psutil

from tests.benchmarks.products import HERE, process
from tests.support.client import Client, ok
from tests.support.exports import gpt_node
from tests.support.server import Server, free_port

SHORT, LONG = "bench/text-1-0", "bench/text-200-20"
PIECE_BYTES = 4 << 20
PASSWORD = "a benchmark's password"
ASSISTANT_METADATA = {"model_slug": "gpt-5", "finish_details": {"type": "stop"}, "citations": []}


def write_export(path, messages, megabytes, per_chat):
    """Messages of about 600 characters. Returns their number, and the size of the JSON."""
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(2, 9))) for _ in range(20_000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    sentences = [" ".join(chance.choices(words, weights, k=15)) + "." for _ in range(1000)]
    written = size = 0
    archive = zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("conversations.json", "w", force_zip64=True) as file:
        while size < megabytes << 20 if megabytes else written < messages:
            chat = a_chat(written // per_chat, per_chat, lambda: " ".join(chance.choices(sentences, k=6)))
            size += file.write((b"," if written else b"[") + json.dumps(chat).encode())
            written += per_chat
        file.write(b"]")
    return written, size


def a_chat(number, length, new_text):
    mapping, parent = {}, None
    for index in range(length):
        role, key = ("user", "assistant")[index % 2], str(uuid.uuid4())
        more = {"id": key, "status": "finished_successfully", "weight": 1.0, "recipient": "all"}
        metadata = ASSISTANT_METADATA if index % 2 else {}
        node = gpt_node(parent, role, new_text(), at=number * length + index, metadata=metadata, **more)
        mapping[key], parent = {"id": key, **node}, key
    return {"id": str(uuid.uuid4()), "title": f"Chat {number}", "mapping": mapping, "current_node": parent}


def chat_until(done, user, model, waits, gaps):
    socket = user.socket()
    while not (done.wait(0.1) and waits):
        times = [time.perf_counter()]
        socket.send("chat.message.send", content="Hello", model=model)
        while (frame := json.loads(socket.connection.recv(60)))["event"] != "chat.message.received":
            assert frame["event"] != "error", frame
            if frame["event"] == "chat.message.delta":
                times.append(time.perf_counter())
        assert frame["data"]["status"] == "complete", frame
        waits.append(times[1] - times[0])
        gaps += [later - earlier for earlier, later in pairwise(times[1:])]
    socket.close()


def watch_memory(done, server, peaks):
    while not done.wait(0.1):
        with suppress(psutil.Error):
            peaks[0] = max(peaks[0], server.memory_info().rss)
            peaks[1] = max(peaks[1], sum(child.memory_info().rss for child in server.children()))


@contextmanager
def measured(name, server, others):
    done, waits, gaps, peaks = threading.Event(), [], [], [0, 0]
    threads = [
        threading.Thread(target=chat_until, args=(done, others[0], SHORT, waits, [])),
        threading.Thread(target=chat_until, args=(done, others[1], LONG, [], gaps)),
        threading.Thread(target=watch_memory, args=(done, psutil.Process(server.process.pid), peaks)),
    ]
    for thread in threads:
        thread.start()
    started = time.perf_counter()
    try:
        yield
    finally:
        seconds = time.perf_counter() - started
        done.set()
        for thread in threads:
            thread.join()
    figures = [
        statistics.median(waits) * 1000,
        max(waits) * 1000,
        max(gaps) * 1000,
        *(each / 1e6 for each in peaks),
    ]
    print(f"{name:16}{seconds:9.1f}", *(f"{figure:13.0f}" for figure in figures), flush=True)


def bring(user, path):
    job = ok(user.post("imports", json={"name": path.name, "size": path.stat().st_size}))
    with path.open("rb") as file:
        while job["status"] == "uploading":
            piece = file.read(PIECE_BYTES)
            job = ok(user.put(f"imports/{job['id']}/content?offset={job['received']}", content=piece))
    while job["status"] in ("waiting", "running"):
        time.sleep(0.2)
        job = ok(user.get(f"imports/{job['id']}"))
    assert job["status"] == "done", job
    assert not job["report"]["skipped"], job
    return job["report"]["messages"]


def run(server, export, messages):
    tokens = server.run("create_token", "mover", "asker", "reader", "--create-user").stdout.split()
    script = f"user = User.objects.get(username='mover'); user.set_password({PASSWORD!r}); user.save()"
    server.run("shell", "-c", script)
    mover, *others = (Client(server.url, token) for token in tokens)
    others[0].ask(others[0].new_chat(), "Warm up", SHORT)
    columns = ["1st token, ms", "slowest, ms", "worst gap, ms", "server, MB", "worker, MB"]
    print(f"{'':16}{'seconds':>9}", *(f"{column:>13}" for column in columns))
    with measured("nothing", server, others):
        time.sleep(5)
    with measured("import", server, others):
        assert bring(mover, export) == messages
    with measured("import again", server, others):
        assert bring(mover, export) == 0
    with measured("archive", server, others), mover.stream("GET", "me/archive") as response:
        assert sum(map(len, response.raise_for_status().iter_raw())) > messages
    with measured("delete account", server, others):
        ok(mover.post("me/deletion", json={"password": PASSWORD}, timeout=None))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=95_000)
    parser.add_argument("--megabytes", type=int, default=0, help="Of JSON, in place of --messages.")
    parser.add_argument("--per-chat", type=int, default=100)
    options = parser.parse_args()
    url = f"http://127.0.0.1:{(port := free_port())}/v1"
    upstream = process([sys.executable, HERE / "upstream.py", str(port)], f"{url}/models")
    with upstream, tempfile.TemporaryDirectory() as folder:
        export = Path(folder, "export.zip")
        messages, size = write_export(export, options.messages, options.megabytes, options.per_chat)
        print(f"{messages:,} messages, {size / 1e6:,.0f} MB, {export.stat().st_size / 1e6:,.0f} MB zipped")
        server = Server(folder).start()
        try:
            server.run("add_provider", "bench", "--kind", "openai", "--base-url", url)
            run(server, export, messages)
        finally:
            server.stop()
            print(server.log.partition("Traceback")[2], end="")


if __name__ == "__main__":
    main()
