"""Drivers for Switchboard's interfaces, and for any /v1. Each returns an `ask` for `measure`."""

import asyncio
import json

import aiohttp

from tests.benchmarks.load import Answer


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def gateway(http, url, key, prefix=""):
    async def ask(_, model):
        answer = Answer()
        body = {"model": prefix + model, "stream": True, "messages": [{"role": "user", "content": "Hello"}]}
        async with http.post(f"{url}/chat/completions", json=body, headers=bearer(key)) as response:
            response.raise_for_status()
            async for line in response.content:
                if line.startswith(b"data: {"):
                    for choice in json.loads(line[6:]).get("choices", []):
                        answer.receive(choice["delta"].get("content") or "")
        return answer

    return ask


def take(answer, event, data):
    """Return whether the turn has ended. It counts only if what was saved is what was streamed."""
    if event == "chat.message.delta":
        answer.receive(data["text"])
    elif event == "error":
        raise aiohttp.ClientError(data["message"])
    elif event == "chat.message.received":
        saved = Answer()
        saved.receive(data["content"])
        if data["status"] != "complete" or saved.indexes != answer.indexes:
            raise aiohttp.ClientError(f"{data['status']}: {data['error']}")
        return True
    return False


async def socket(http, url, tokens, prefix):
    """Each turn starts a new conversation, as in the peer's driver."""
    sockets = [
        await http.ws_connect(f"{url}/ws/events", headers=bearer(token), max_msg_size=0) for token in tokens
    ]
    inboxes = [asyncio.Queue() for _ in sockets]

    async def read(connection, inbox):
        # Always reading, so that an idle socket answers pings.
        async for frame in connection:
            inbox.put_nowait(json.loads(frame.data))

    async def ask(number, model, delays_s=None):
        answer = Answer() if delays_s is None else Answer(delays_s=delays_s)
        data = {"content": "Hello", "model": prefix + model}
        await sockets[number].send_json({"event": "chat.message.send", "data": data})
        while not take(answer, **await inboxes[number].get()):
            pass
        return answer

    ask.readers = [asyncio.create_task(read(*pair)) for pair in zip(sockets, inboxes, strict=True)]
    return ask


def rest(http, url, tokens, prefix):
    """Two requests a turn: one makes the conversation, and one streams the answer."""

    async def ask(number, model):
        answer, options = Answer(), {"headers": bearer(tokens[number]), "raise_for_status": True}
        async with http.post(f"{url}/api/v1/conversations", json={}, **options) as response:
            messages = f"{url}/api/v1/conversations/{(await response.json())['id']}/messages"
        body = {"content": "Hello", "model": prefix + model, "stream": True}
        async with http.post(messages, json=body, read_bufsize=1 << 20, **options) as response:
            async for line in response.content:
                if line.startswith(b"event: "):
                    event = line[7:].strip().decode()
                elif line.startswith(b"data: "):
                    take(answer, event, json.loads(line[6:]))
        return answer

    return ask
