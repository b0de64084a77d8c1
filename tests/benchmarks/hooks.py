"""What a Starlark hook adds to a turn: `python -m tests.benchmarks.hooks`.

Two users of one server take turns with a model that answers at once. One has the hook and the other has
switched it off, so that whatever else the machine does falls on both. The figure is the median difference
within a pair of turns.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager

from tests.benchmarks.products import HERE, process
from tests.support.client import Client, ok
from tests.support.packages import zip_package
from tests.support.server import ROOT, Server, free_port

MODEL = "bench/text-1-0"
SENTENCE = "Why does the build fail on this branch, and only there? "
REDACTOR = ROOT / "extensions/bundled/redact-secrets/main.star"
SETTINGS = {"action": {"type": "string", "default": "redact"}, "patterns": {"type": "string", "default": ""}}
WARM_UP = 20
HISTORY = 200


def looks_at(event):
    return (
        f"def on_{event.replace('.', '_')}(ctx, event):\n    if 'xyzzy' in event['content']: ctx.reject('No')"
    )


# Each is a script, its event, and whether it is async.
HOOKS = {
    "guard on send": (looks_at("chat.message.send"), "chat.message.send", False),
    "observer on send": (looks_at("chat.message.send"), "chat.message.send", True),
    "guard on received": (looks_at("chat.message.received"), "chat.message.received", False),
    "redact-secrets": (REDACTOR.read_text(), "chat.message.send", False),
}


def web(user, text):
    socket = user.socket()
    yield lambda: socket.ending(socket.ask(text, MODEL))["status"] == "complete"
    socket.close()


def rest(user, text, history=0):
    chat = user.new_chat()
    for number in range(history // 2):
        user.ask(chat, f"{number} {text}", MODEL)
    first = user.ask(chat, text, MODEL)["id"]
    yield lambda: user.ask(chat, text, MODEL, parent_id=first)["status"] == "complete"


def v1(user, text, history=0):
    earlier = [{"role": ("user", "assistant")[n % 2], "content": f"{n} {text}"} for n in range(history)]
    body = {"model": MODEL, "messages": [*earlier, {"role": "user", "content": text}]}
    yield lambda: user.post(f"{user.url}/v1/chat/completions", json=body).is_success


CASES = {
    "web": (web, SENTENCE * 4),
    "REST": (rest, SENTENCE * 4),
    "/v1": (v1, SENTENCE * 4),
    "/v1, 100 KB": (v1, SENTENCE * 1800),
    f"REST, {HISTORY} old": (rest, SENTENCE * 4, HISTORY),
    f"/v1, {HISTORY} old": (v1, SENTENCE * 4, HISTORY),
}


def timed(turn):
    started = time.perf_counter()
    assert turn()
    return (time.perf_counter() - started) * 1000


def compare(users, pairs, door, *arguments):
    """The median turn without the hook, and the median of what it adds, in milliseconds."""
    opened = contextmanager(door)
    plain, added = [], []
    with opened(users[0], *arguments) as hooked, opened(users[1], *arguments) as bare:
        for number in range(WARM_UP + pairs):
            times = {turn: timed(turn) for turn in ((hooked, bare) if number % 2 else (bare, hooked))}
            plain.append(times[bare])
            added.append(times[hooked] - times[bare])
    return statistics.median(plain[WARM_UP:]), statistics.median(added[WARM_UP:])


@contextmanager
def installed(users, source, event, is_async):
    package = zip_package(
        source,
        tier="starlark",
        settings=SETTINGS,
        hooks={event: {"async": is_async}},
        permissions=[f"events:{event}"],
    )
    slug = ok(users[0].post("admin/extensions", data={"approve": "true"}, files={"file": package}))["id"]
    ok(users[1].post(f"extensions/{slug}/settings", json={"is_enabled": False}))
    yield
    ok(users[0].delete(f"admin/extensions/{slug}"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=300)
    parser.add_argument("--hook", choices=HOOKS, action="append")
    options = parser.parse_args()
    url = f"http://127.0.0.1:{(port := free_port())}/v1"
    upstream = process([sys.executable, HERE / "upstream.py", str(port)], f"{url}/models")
    with upstream, tempfile.TemporaryDirectory() as folder:
        server = Server(folder).start()
        try:
            server.run("add_provider", "bench", "--kind", "openai", "--base-url", url)
            tokens = server.run("create_token", "with", "without", "--create-user", "--admin").stdout.split()
            users = [Client(server.url, token) for token in tokens]
            print(f"{'hook':20}{'door':18}{'turn, ms':>10}{'added, ms':>11}")
            for hook in options.hook or HOOKS:
                with installed(users, *HOOKS[hook]):
                    for name, case in CASES.items():
                        plain, added = compare(users, options.pairs, *case)
                        print(f"{hook:20}{name:18}{plain:10.2f}{added:11.2f}", flush=True)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
