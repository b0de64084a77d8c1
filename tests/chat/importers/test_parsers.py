"""Properties of the parsers, on generated input."""

import copy
import io
import json
from contextlib import suppress
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chat.importers import chatgpt, claude, jsonstream, librechat, open_webui
from chat.importers.errors import Broken, Unreadable
from chat.parts import Text, ToolCall
from switchboard.core import jsonio
from tests.chat.importers.test_formats import CHATGPT, CLAUDE, LIBRECHAT, OPEN_WEBUI
from tests.support.exports import gpt_node

TEXTS = st.lists(st.sampled_from([*'"\\{}[],: a\né東😀\0', "\ud83d", "\udc00", "u0000", "ud800"])).map(
    "".join
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(-1e30, 1e30) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "}", "text"]), inner),
    max_leaves=6,
)
OBJECTS = st.lists(st.fixed_dictionaries({"value": VALUES}), min_size=1, max_size=4)


def read(content, chunk=7):
    with patch.object(jsonstream, "CHUNK_BYTES", chunk):
        return list(jsonstream.objects_in(io.BytesIO(content)))


@given(OBJECTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.integers(1, 40), st.booleans())
def test_objects_come_out_as_they_went_in_wherever_the_chunks_end(objects, encoding, chunk, as_lines):
    text = "\r\n".join(map(json.dumps, objects)) if as_lines else json.dumps(objects, indent=1)
    plain = json.dumps(cleaned := jsonio.clean(json.loads(json.dumps(objects))), ensure_ascii=False)

    assert read(text.encode(encoding), chunk) == read(plain.encode(encoding), chunk) == cleaned


@given(OBJECTS, st.data())
def test_a_list_that_is_cut_anywhere_is_never_taken_for_whole(objects, data):
    content = json.dumps(objects).encode()

    with pytest.raises(Unreadable):
        read(content[: data.draw(st.integers(0, len(content) - 1))])


def check_tree(record):
    roles = {None: None}
    for message in record.messages:
        assert message.id not in roles
        assert message.role == "user" or roles[message.parent_id] == "user"
        assert message.parent_id in roles
        roles[message.id] = message.role
        assert all(part.result is not None for part in message.parts if isinstance(part, ToolCall))
    assert record.leaf_id in roles.keys() - {message.parent_id for message in record.messages}


@given(
    st.lists(st.tuples(st.integers(0, 4), st.sampled_from(["user", "assistant", "tool", "system"]))),
    st.randoms(),
)
def test_any_tree_keeps_every_text_below_its_ancestors(shape, chance):
    nodes = [
        (str(n), gpt_node(str(n - 1 - back), role, str(n), at=n)) for n, (back, role) in enumerate(shape)
    ]
    shown = {key for key, node in nodes if node["message"]["author"]["role"] in ("user", "assistant")}
    chance.shuffle(nodes)
    mapping = dict(nodes)

    record = chatgpt.read({"id": "x", "mapping": mapping})

    check_tree(record)
    branches = {None: []}
    for message in record.messages:
        texts = [part.text for part in message.parts if isinstance(part, Text) and part.text in shown]
        branches[message.id] = branches[message.parent_id] + texts
    assert {text for branch in branches.values() for text in branch} == shown
    for branch in filter(None, branches.values()):
        ancestors = [branch[-1]]
        while (parent := mapping[ancestors[0]]["parent"]) in mapping:
            ancestors.insert(0, parent)
        assert branch == [key for key in ancestors if key in shown]


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


@settings(max_examples=400)
@given(
    st.sampled_from([(chatgpt, CHATGPT), (claude, CLAUDE), (open_webui, OPEN_WEBUI), (librechat, LIBRECHAT)]),
    st.lists(st.tuples(st.integers(0, 1000), VALUES), min_size=1, max_size=5),
)
def test_any_field_may_hold_anything(sample, changes):
    kind, source = sample[0], json.loads(json.dumps(sample[1]))
    places = list(places_in(source))
    for number, value in changes:
        holder, key = places[number % len(places)]
        holder[key] = jsonio.clean(copy.deepcopy(value))

    with suppress(Broken):
        if kind.recognises(source):
            check_tree(kind.read(source))
