"""Times a turn on /v1 through Command Code and Claude Code: python -m tests.benchmarks.vendors"""

import statistics
import tempfile
import time
from contextlib import closing

from tests.chat.providers.wires import WIRES
from tests.support.client import Client, ok
from tests.support.model import says
from tests.support.server import Server

RUNS = 5
# Messages of history, and chunks of the answer.
SIZES = [(1, 1), (201, 1), (2001, 1), (1, 2000)]


def milliseconds(user, vendor, model, messages, chunks):
    history = [{"role": ("user", "assistant")[n % 2], "content": "word " * 80} for n in range(messages)]
    times = []
    for _ in range(RUNS):
        vendor.script(says(*["word "] * chunks))
        started = time.perf_counter()
        ok(user.post(f"{user.url}/v1/chat/completions", json={"model": model, "messages": history}))
        times.append(time.perf_counter() - started)
    return round(statistics.median(times) * 1000)


def main():
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder).start()
        try:
            token = server.run("create_token", "bench", "--create-user", "--admin").stdout.strip()
            with Client(server.url, token) as user:
                for name in ("openai", "commandcode", "commandcode-private", "claude-code"):
                    with closing(WIRES[name].server().start()) as vendor:
                        form = {
                            "name": name,
                            "base_url": vendor.url,
                            "api_key": vendor.key,
                            **WIRES[name].form,
                        }
                        model = ok(user.post("admin/providers", json=form))["models"][0]
                        print(name, {size: milliseconds(user, vendor, model, *size) for size in SIZES})
        finally:
            server.stop()


if __name__ == "__main__":
    main()
