"""Scripts whose manifests follow from their functions, and the ways to call them."""

import json
import re
import textwrap

from extensions.models import Fault, StoredValue
from tests.support.client import ok
from tests.support.packages import zip_package
from tests.support.server import eventually

SEND, RECEIVED = "chat.message.send", "chat.message.received"


def fields_for(source, *, permissions=(), priority=50, is_async=False, timeout=30, **fields):
    source = textwrap.dedent(source).lstrip("\n")
    events = [name.replace("_", ".") for name in re.findall(r"^def on_(\w+)\(ctx, event", source, re.M)]
    return {
        "tier": "starlark",
        "entry": "main.star",
        "files": {"main.star": source},
        "tools": [
            {"name": n, "timeout": timeout} for n in re.findall(r"^def (\w+)\(ctx, args", source, re.M)
        ],
        "hooks": {event: {"priority": priority, "async": is_async} for event in events},
        "permissions": [*permissions, *(f"events:{event}" for event in events)],
        **fields,
    }


def call(user, tool, chat=None, **args):
    """The tool call, as the loopback model makes it."""
    answer = user.ask(chat or user.new_chat(), f"call {tool} {json.dumps(args)}")
    assert answer["status"] == "complete", answer
    return answer["parts"][0]


def result(user, tool, chat=None, **args):
    part = call(user, tool, chat, **args)
    assert not part["is_error"], part["result"]
    return json.loads(part["result"])


def error(user, tool, **args):
    part = call(user, tool, **args)
    assert part["is_error"], part["result"]
    return part["result"]


def v1(user, model, *messages, **body):
    messages = [{"role": "user", "content": each} if isinstance(each, str) else each for each in messages]
    return user.post(f"{user.url}/v1/chat/completions", json={"model": model, "messages": messages, **body})


def retry(user, answer):
    return ok(user.post(f"messages/{answer['id']}/retry", json={}))


def stored(slug, key):
    row = StoredValue.objects.filter(extension__slug=slug, key=key).first()
    return row and json.loads(row.value_json)


def faults_of(slug, count=1):
    faults = Fault.objects.filter(extension__slug=slug).order_by("pk")
    eventually(lambda: faults.count() >= count)
    return [fault.message for fault in faults]


def switch_off(admin, slug):
    ok(admin.put(f"admin/extensions/{slug}", json={"is_enabled": False}))


def upload(admin, source, **fields):
    package = {"file": zip_package(**fields_for(source, **fields))}
    return admin.post("admin/extensions", data={"approve": "true"}, files=package)
