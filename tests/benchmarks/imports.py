"""The memory that a 1 GB import takes: `python -m tests.benchmarks.imports [--megabytes N]`.

A ChatGPT ZIP goes up in pieces, as the page sends it, while two other users chat.
"""

import argparse
import json
import random
import time
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial

import psutil

from tests.benchmarks.wide.bench import bench_at
from tests.support.client import ok
from tests.support.exports import gpt_node

PIECE_BYTES = 4 << 20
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


def peak_megabytes(server, work):
    """Of the server, and of the processes that it starts."""
    process, peaks = psutil.Process(server.process.pid), [0, 0]
    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(work)
        while not wait([working], 0.1).done:
            with suppress(psutil.Error):
                peaks[0] = max(peaks[0], process.memory_info().rss)
                peaks[1] = max(peaks[1], sum(child.memory_info().rss for child in process.children()))
        working.result()
    return [peak / 1e6 for peak in peaks]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="Of JSON.")
    parser.add_argument("--per-chat", type=int, default=100)
    options = parser.parse_args()
    with bench_at(1) as bench:
        export = bench.server.folder / "export.zip"
        messages, size = write_export(export, 0, options.megabytes, options.per_chat)

        def work():
            assert bring(bench.user, export) == messages

        timed = partial(bench.time, "Import", "REST", f"{messages:,} messages, {size / 1e6:,.0f} MB", work, 1)
        before, _ = peak_megabytes(bench.server, partial(time.sleep, 1))
        server, worker = peak_megabytes(bench.server, timed)
        print(f"The server grew by {server - before:.0f} MB, and its worker took {worker:.0f} MB.")


if __name__ == "__main__":
    main()
