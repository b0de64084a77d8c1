"""What each wire format costs: `python -m tests.benchmarks.wires`.

The model's replies are made beforehand and sent at once. A figure is the median time of a whole request.
"""

import json
import random
import statistics
import tempfile
import time

from tests.support.client import Client, ok
from tests.support.model import ScriptedModel, frame, raw
from tests.support.model_responses import Responses
from tests.support.model_wires import ChatCompletions, Messages
from tests.support.server import Server

WIRES = {"openai": ChatCompletions, "responses": Responses, "anthropic": Messages}
# Chunks in the answer, and messages before the question.
SIZES = [(1, 0), (2_000, 0), (20_000, 0), (1, 200), (1, 2_000)]
DIMENSIONS = 1536
RUNS = 7


def milliseconds(user, model, route, body, reply):
    content, times = json.dumps(body), []
    for _ in range(RUNS):
        model.script(reply)
        started = time.perf_counter()
        user.post(f"{user.url}/v1/{route}", content=content).raise_for_status()
        times.append(time.perf_counter() - started)
    return f"{statistics.median(times) * 1000:.1f}"


def answer_of(kind, chunks):
    wire = WIRES[kind]({})
    frames = [each for number in range(chunks) for each in wire.say(f"{number} ", False)]
    return raw(b"".join(map(frame, [*wire.begin(), *frames, *wire.end()])))


def chats(user, model):
    print("ms for (chunks, earlier messages):", *SIZES)
    for route in ("chat/completions", "messages"):
        for kind in WIRES:
            figures = []
            for chunks, earlier in SIZES:
                said = [
                    {"role": ("user", "assistant")[n % 2], "content": "word " * 80}
                    for n in range(earlier + 1)
                ]
                body = {"model": f"{kind}/scripted", "messages": said, "max_tokens": 9, "stream": True}
                figures.append(milliseconds(user, model, route, body, answer_of(kind, chunks)))
            print(f"{route} to {kind}:", *figures)


def embeddings(user, model):
    vector = [round(random.uniform(-1, 1), 9) for _ in range(DIMENSIONS)]
    for inputs in (1, 200, 2_000):
        data = [{"index": index, "embedding": vector} for index in range(inputs)]
        reply = raw(json.dumps({"data": data}).encode(), content_type="application/json")
        for encoding in ("float", "base64"):
            body = {"model": "openai/scripted", "input": ["word " * 80] * inputs, "encoding_format": encoding}
            print(
                f"{inputs} vectors of floats, as {encoding}:",
                milliseconds(user, model, "embeddings", body, reply),
            )


def main():
    with tempfile.TemporaryDirectory() as folder:
        server, model = Server(folder).start(), ScriptedModel().start()
        try:
            token = server.run("create_token", "bench", "--create-user", "--admin").stdout.strip()
            with Client(server.url, token) as user:
                for kind in WIRES:
                    form = {"name": kind, "kind": kind, "base_url": model.url, "api_key": model.key}
                    ok(user.post("admin/providers", json=form))
                chats(user, model)
                embeddings(user, model)
        finally:
            server.stop()
            model.close()


if __name__ == "__main__":
    main()
