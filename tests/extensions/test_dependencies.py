from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extensions.dependencies import resolve
from tests.support.client import ok
from tests.support.packages import install_own, listed
from tools.models import Call


def problem_of(user, extension_id):
    return listed(user, extension_id, all="true")["problem"]


def test_dependencies_come_first(user, extension):
    extension(id="test-a", dependencies={"test-z": "^1.2.0"})
    extension(id="test-z", version="1.4.0")

    ids = [each["id"] for each in ok(user.get("extensions"))["results"]]

    assert ids.index("test-z") < ids.index("test-a")


def test_what_cannot_run_is_told_why_by_name(user, extension):
    extension(id="test-old", version="1.4.0")
    extension(id="test-picky", dependencies={"test-old": ">=2.0.0 <3.0.0"})
    extension(id="test-lonely", dependencies={"test-absent": "*"})
    extension(id="test-hen", dependencies={"test-egg": "*"})
    extension(id="test-egg", dependencies={"test-hen": "*"})
    extension(id="test-farmer", dependencies={"test-hen": "*"})

    assert "test-old >=2.0.0 <3.0.0, and the version here is 1.4.0" in problem_of(user, "test-picky")
    assert "test-absent *, which is not installed" in problem_of(user, "test-lonely")
    assert "test-hen → test-egg" in problem_of(user, "test-egg")
    assert "needs test-hen" in problem_of(user, "test-farmer")
    running = [each["id"] for each in ok(user.get("extensions"))["results"]]
    assert [each for each in running if each.startswith("test-")] == ["test-old"]


def test_a_users_own_cannot_stand_in_for_a_shared_extensions_dependency(user, extension):
    shared = extension(dependencies={"test-backend": "*"})
    ok(install_own(user, id="test-backend"))

    assert (listed(user, shared), bool(listed(user, "test-backend"))) == (None, True)


@given(st.dictionaries(st.sampled_from("abcde"), st.sets(st.sampled_from("abcdef"), max_size=2)))
def test_exactly_those_whose_dependencies_can_start_first_run(graph):
    problems = resolve(
        {n: SimpleNamespace(version="1.0.0", dependencies=dict.fromkeys(graph[n], "*")) for n in graph}
    )

    order = [name for name, problem in problems.items() if not problem]
    assert problems.keys() == graph.keys()
    assert all(graph[name] <= set(order[:index]) for index, name in enumerate(order))
    assert not any(graph[name] <= set(order) for name in graph.keys() - order)


@pytest.fixture
def tab(user, extension):
    tools = [{"name": "drain", "parameters": {"required": ["node"]}}, {"name": "peek", "read_only": True}]
    extension(id="test-backend", permissions=["api:GET /api/v1/me"], tools=tools)
    extension(id="test-mode", permissions=["tools:test-backend"], dependencies={"test-backend": "*"})
    extension(id="test-nosy", dependencies={"test-backend": "*"})
    socket = user.socket()
    socket.offer("test-backend", "drain", "peek")
    return socket


def invoke(tab, tool, caller="test-mode", **args):
    tab.send("tool.invoke", id="1", caller=caller, extension="test-backend", tool=tool, args=args)


def test_an_extension_calls_a_dependencys_tool_through_the_router(tab):
    invoke(tab, "peek")
    tab.answer(call := tab.expect("tool.call.*"), result={"seen": True})

    assert tab.expect("tool.invoked") == {"id": "1", "result": '{"seen":true}'}
    record = Call.objects.get(pk=call["callId"])
    assert (record.caller, record.outcome) == ("test-mode", "ok")


def test_the_call_needs_its_permission_and_fitting_arguments(tab):
    invoke(tab, "peek", caller="test-nosy")
    assert '"tools:test-backend"' in tab.expect("error", id="1")["message"]

    invoke(tab, "drain")
    assert "'node' is a required property" in tab.expect("tool.invoked")["error"]
    assert tab.all_seen("tool.call.*") == []


def test_only_the_calling_tab_approves_the_call(user, tab):
    invoke(tab, "drain", node="node-3")
    asked = tab.expect("tool.approval", caller="test-mode", args={"node": "node-3"})
    assert user.decide({"id": asked["callId"]}, "once").status_code == 409
    tab.send("tool.decide", callId=asked["callId"], decision="deny")
    assert "denied" in tab.expect("tool.invoked")["error"]

    invoke(tab, "drain", node="node-3")
    tab.send("tool.decide", callId=tab.expect("tool.approval")["callId"], decision="chat")
    tab.answer(tab.expect("tool.call.*"), result="drained")
    assert tab.expect("tool.invoked")["result"] == "drained"

    invoke(tab, "drain", node="node-3")
    assert tab.expect("tool.approval")
    assert len(tab.all_seen("tool.call.*")) == 1


def test_an_internal_tool_is_only_for_callers_that_an_admin_has_approved(user, extension):
    extension(id="test-backend", tools=[{"name": "run", "internal": True}])
    calling = {"permissions": ["tools:test-backend"], "dependencies": {"test-backend": "*"}}
    extension(id="test-mode", **calling)
    ok(install_own(user, id="test-own", **calling))
    (tab := user.socket()).offer("test-backend", "run")

    invoke(tab, "run", caller="test-own")
    assert "only for extensions that an admin has approved" in tab.expect("error", id="1")["message"]
    invoke(tab, "run")
    assert tab.expect("tool.call.*")["tool"] == "run"


def test_a_dependency_that_another_process_has_just_installed_can_be_called_at_once(user, extension):
    names = [f"test-fresh-{number}" for number in range(3)]
    permissions = [f"tools:{name}" for name in names]
    extension(id="test-mode", permissions=permissions, optional_dependencies=dict.fromkeys(names, "*"))
    script = {"main.star": "def ping(ctx, args):\n    return 'pong'\n"}
    tab = user.socket()

    # Each call fills the cache that the next install outdates.
    for name in names:
        extension(id=name, tier="starlark", entry="main.star", files=script, tools=[{"name": "ping"}])
        tab.send("tool.invoke", id=name, caller="test-mode", extension=name, tool="ping", args={})
        assert tab.expect("tool.invoked", id=name)["result"] == "pong"
