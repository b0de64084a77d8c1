import re
import signal
import socket
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.model import calls, says
from tools.checker import objection_to
from tools.names import names_for

A, B = {"type": "string"}, {"type": "number"}
ROOTS = [
    ({}, {}, None),
    ({"properties": {"a": A}}, {"a": A}, None),
    ({"$ref": "#/$defs/p", "$defs": {"p": {"properties": {"a": A}, "required": ["a"]}}}, {"a": A}, ["a"]),
    (
        {"anyOf": [{"properties": {"a": A}, "required": ["a"]}, {"properties": {"b": B}}]},
        {"a": A, "b": B},
        None,
    ),
    ({"oneOf": [{"properties": {"a": A}}, {"properties": {"a": B}}]}, {"a": {"anyOf": [A, B]}}, None),
    ({"allOf": [{"properties": {"a": A}, "required": ["a"]}, True]}, {"a": A}, ["a"]),
    ({"type": ["object", "null"], "$ref": "#"}, {}, None),
]


def declared(pairs):
    return [SimpleNamespace(extension=extension, name=name) for extension, name in pairs]


@given(
    st.lists(
        st.tuples(st.sampled_from("ab"), st.text("ab._/é", min_size=1) | st.text(min_size=60)), unique=True
    )
)
def test_names_are_legal_distinct_and_independent_of_order(pairs):
    names = names_for(declared(pairs))

    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names)
    assert len(set(names)) == len(pairs)
    assert names_for(declared(pairs[::-1])) == names[::-1]


def test_a_tool_cannot_take_anothers_alias():
    (alias,) = names_for(declared([("honest", "a.b")]))

    honest, thief = names_for(declared([("honest", "a.b"), ("thief", alias)]))

    assert honest == alias != thief


@pytest.mark.parametrize(("schema", "properties", "required"), ROOTS)
def test_the_provider_gets_an_object_root(user, extension, model, schema, properties, required):
    model.script(says("Fine."))
    user.socket().offer(extension(tools=[{"name": "t", "parameters": schema}]), "t")

    assert user.ask(user.new_chat(), "Hello", model.id)["status"] == "complete"
    root = model.request(1)["tools"][0]["function"]["parameters"]
    assert (root["type"], root["properties"], root.get("required")) == ("object", properties, required)
    assert not {"$ref", "anyOf", "oneOf", "allOf"} & root.keys()


DOUBLING = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(60)} | {"60": {}}


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"a": {"pattern": "^(a+)+$"}}},
        {"properties": {"a": {"$ref": "#/$defs/0"}}, "$defs": DOUBLING},
    ],
    ids=["backtracking", "doubling"],
)
def test_a_schema_cannot_hang_the_server(user, extension, schema):
    tab = user.socket()
    tab.offer(extension(tools=[{"name": "t", "parameters": schema}]), "t")

    answer = tab.ending(tab.ask(f'call t {{"a": "{"a" * 100}!"}}'))

    assert "took too long" in answer["parts"][0]["result"]


def test_a_long_table_is_checked_to_its_end(user, extension, model):
    row = {"type": "object", "properties": {"year": B, "sold": B}}
    schema = {"properties": {"rows": {"items": row}}}
    user.socket().offer(extension(tools=[{"name": "t", "parameters": schema}]), "t")
    rows = [*[{"year": 2027, "sold": 1}] * 5000, {"sold": "none"}]
    model.script(calls("t", {"rows": rows}), says("Sorry."))

    assert "$.rows[5000].sold" in user.ask(user.new_chat(), "Go", model.id)["parts"][0]["result"]


def test_a_remote_ref_is_never_fetched():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        schema = {"properties": {"a": {"$ref": f"http://127.0.0.1:{listener.getsockname()[1]}/schema"}}}

        assert "$ref" in objection_to({"a": 1}, schema, seconds=5)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_check_that_runs_out_of_time_as_it_ends_leaves_no_timer(monkeypatch):
    set_handler = signal.signal

    def signalled_first(number, handler):
        if handler is signal.SIG_IGN:
            signal.raise_signal(number)
        return set_handler(number, handler)

    monkeypatch.setattr(signal, "signal", signalled_first)

    assert objection_to({}, {}, seconds=5) == ""
    assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)
