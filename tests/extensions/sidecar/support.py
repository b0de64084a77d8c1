"""Calls a sidecar's tools as a user does: through a model, in a chat."""

import json
from contextlib import closing, contextmanager
from pathlib import Path

import psutil

from extensions import governance
from extensions.models import Extension
from tests.support.client import Client, ok
from tests.support.model import calls, says
from tests.support.packages import write_package
from tests.support.server import eventually

PUPPET = Path(__file__).with_name("puppet.py")
ACT = {"name": "act", "parameters": {"type": "object"}, "read_only": True}
SIDECAR = {"tier": "sidecar", "entry": "python main.py", "tools": [ACT]}


def puppet_fields(**fields):
    return {**SIDECAR, "files": {"main.py": PUPPET.read_text()}, **fields}


def user_of_own_server(server, model, **fields):
    """Give a server that is not the shared one an extension, the model and a user."""
    server.run("install_extension", write_package(server.folder, **fields))
    provider = ["own", "--kind", "openai", "--base-url", model.url, "--key-env", "KEY"]
    server.run("add_provider", *provider, KEY=model.key)
    model.id = "own/scripted"
    user = Client(server.url, server.run("create_token", "ada", "--create-user").stdout.strip())
    eventually(lambda: model.id in user.get("models").text)
    return closing(user)


def call_in(answer):
    return next(part for part in answer["parts"] if part["type"] == "tool_call")


def use(user, model, tool, **args):
    """Return the finished call, having allowed it if asked."""
    model.script(calls(tool, args), says("Done."))
    answer = user.ask(user.new_chat(), "Go", model=model.id)
    if was_asked := answer["status"] == "awaiting_approval":
        answer = ok(user.decide(call_in(answer), "once"))
    assert answer["status"] == "complete", answer
    return call_in(answer) | {"was_asked": was_asked}


def result_of(call):
    assert not call["is_error"], call["result"]
    return json.loads(call["result"])


def echo(user, model):
    return result_of(use(user, model, "act", do="echo"))


def pid_once_started(user, model):
    """For a tool with a short time limit, which the first call would spend on the sidecar's start."""
    eventually(lambda: not use(user, model, "act", do="echo")["is_error"])
    return echo(user, model)["pid"]


def offered(user, model):
    model.script(says("Hello."))
    user.ask(user.new_chat(), "Hi", model=model.id)
    return [tool["function"]["name"] for tool in model.requests[-1].get("tools", [])]


def trouble_of(extension_id):
    return Extension.objects.get(slug=extension_id).trouble


def faults_of(extension_id):
    return list(Extension.objects.get(slug=extension_id).faults.values_list("message", flat=True))


def wait_until_gone(*pids):
    def is_gone(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(lambda: all(map(is_gone, pids)))


@contextmanager
def web_search_on(admin):
    """Switches the bundled web-search on for everyone, and yields a function that changes its settings."""
    extension = Extension.objects.get(slug="web-search")
    governance.set_audience(extension, "tests", is_system=False, is_for_everyone=True, groups=[])

    def change(**fields):
        ok(admin.put("admin/extensions/web-search", json=fields))

    change(is_enabled=True)
    try:
        yield lambda **settings: change(settings=settings)
    finally:
        change(is_enabled=False, settings=dict.fromkeys(extension.release.manifest.settings))
