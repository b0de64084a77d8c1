"""A turn after a long history, in which every other answer has called a tool, to each kind of provider."""

import json
import uuid
from functools import partial

from tests.benchmarks.wide.vendors import PATHS, prose, rest_turn, socket_turn, v1_request, vendor_for

ARGUMENTS = {"path": "src/app.py", "lines": [10, 90], "options": {"context": 3, "reason": prose(120)}}


def exchanges(messages):
    """A question, the id and result of a call if there is one, and an answer."""
    for n in range(messages // 2):
        yield prose(300, n), (f"call_{n}", prose(2000, n)) if n % 2 else None, prose(1200, -n)


def store_chat(chat, messages):
    from chat.models import Conversation, Message
    from chat.parts import Text, ToolCall

    said = []
    for question, call, answer in exchanges(messages):
        parts = [Text(text=answer, round=bool(call))]
        if call:
            made = ToolCall(
                id=str(uuid.uuid4()), wire_id=call[0], name="read", arguments=json.dumps(ARGUMENTS)
            )
            made.settle(call[1], is_error=False)
            parts.insert(0, made)
        said += [("user", [Text(text=question)]), ("assistant", parts)]
    ids = [None, *(uuid.uuid4() for _ in said)]
    shared = {"conversation_id": chat, "status": "complete"}
    Message.objects.bulk_create(
        Message(id=ids[n + 1], parent_id=ids[n], position=n, role=role, parts=parts, **shared)
        for n, (role, parts) in enumerate(said)
    )
    Conversation.objects.filter(pk=chat).update(leaf_id=ids[-1])
    return str(ids[-1])


def as_completions(messages):
    for question, call, answer in exchanges(messages):
        yield {"role": "user", "content": question}
        if call:
            function = {"name": "read", "arguments": json.dumps(ARGUMENTS)}
            made = {"id": call[0], "type": "function", "function": function}
            yield {"role": "assistant", "tool_calls": [made]}
            yield {"role": "tool", "tool_call_id": call[0], "content": call[1]}
        yield {"role": "assistant", "content": answer}
    yield {"role": "user", "content": "And now?"}


def as_messages(messages):
    for question, call, answer in exchanges(messages):
        yield {"role": "user", "content": question}
        if call:
            made = {"type": "tool_use", "id": call[0], "name": "read", "input": ARGUMENTS}
            yield {"role": "assistant", "content": [made]}
            result = {"type": "tool_result", "tool_use_id": call[0], "content": call[1]}
            yield {"role": "user", "content": [result]}
        yield {"role": "assistant", "content": [{"type": "text", "text": answer}]}
    yield {"role": "user", "content": "And now?"}


def run(bench):
    count = 100 * bench.scale
    size, chat, socket = f"{count:,} messages", bench.user.new_chat(), bench.user.socket()
    end = bench.inside(store_chat, chat, count)
    bodies = {"chat/completions": list(as_completions(count)), "messages": list(as_messages(count))}
    for kind in PATHS:
        with vendor_for(bench, kind) as vendor:
            feature, repeats = (
                f"Turn after a history with tools, to {kind}",
                1 if kind == "claude-code" else 5,
            )
            turn = partial(socket_turn, socket, vendor, "And now?", conversation_id=chat, parent_id=end)
            bench.time(feature, "socket", size, turn, repeats)
            if kind == "openai":
                bench.time(
                    feature, "REST", size, partial(rest_turn, bench, vendor, "So?", chat, parent_id=end)
                )
            for route, messages in bodies.items():
                if route != "messages" or kind in ("openai", "anthropic"):
                    post = v1_request(bench, route, model=vendor.model, messages=messages, stream=True)
                    bench.time(feature, f"/v1/{route}", size, post, repeats)
                    assert len(vendor.received) > count * 1000
    body = {"model": "loopback/echo", "messages": bodies["messages"]}
    post = v1_request(bench, "messages/count_tokens", b"input_tokens", **body)
    bench.time("Count a history's tokens", "/v1/messages/count_tokens", size, post)
