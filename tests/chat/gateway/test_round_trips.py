"""Any answer, from any wire and cut anywhere, reaches an Anthropic client whole and can be sent back."""

import asyncio
import json
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from chat.gateway.errors import BadParameter
from chat.gateway.messages.replies import Stream, Whole
from chat.gateway.messages.request import MessagesRequest
from chat.providers import reader
from chat.providers.anthropic import relay
from chat.providers.anthropic import request as messages_request
from chat.providers.anthropic.response import MessageDecoder
from chat.providers.presets import preset_for
from chat.providers.responses import request as responses_request
from chat.providers.responses.response import ResponseDecoder
from chat.providers.types import Usage
from chat.providers.upstream import Model, Upstream
from tests.chat.providers.test_parsers import CUTS, cut, documents_in
from tests.support.loop import run
from tests.support.model import frame
from tests.support.model_responses import Responses
from tests.support.model_wires import Messages

HELLO = {"role": "user", "content": "Hello"}
WIRES = {
    "responses": (Responses, ResponseDecoder, responses_request.encode),
    "anthropic": (Messages, MessageDecoder, messages_request.encode),
    "relayed": (Messages, lambda *args: relay.RelayDecoder(*args, is_streamed=True), None),
}
WORDS = st.text('aé😀\u2028\n"', max_size=4).map("x{}".format)


class Body:
    has_ended = True

    def __init__(self, chunks):
        self._chunks = iter(chunks)

    async def read(self):
        return next(self._chunks, b"")

    def close(self):
        pass


def batches_of(chunks, decoder):
    async def read():
        return [batch async for batch in reader.read(lambda: asyncio.sleep(0, Body(chunks)), decoder)]

    return run(read())


def content_of(stream):
    """The blocks of a stream, which must open and close one at a time."""
    start, *events, ending, stop = documents_in([stream])
    assert [each["type"] for each in (start, ending, stop)] == [
        "message_start",
        "message_delta",
        "message_stop",
    ]
    blocks, is_open = [], False
    for event in events:
        assert is_open != (event["type"] == "content_block_start")
        is_open = event["type"] != "content_block_stop"
        blocks += [event["content_block"]] if "content_block" in event else []
        assert event["index"] == len(blocks) - 1
        for name, piece in event.get("delta", {}).items():
            if name != "type":
                blocks[-1][name] = blocks[-1].get(name, "") + piece
    assert not is_open
    for block in blocks:
        if "partial_json" in block:
            block["input"] = json.loads(block.pop("partial_json"))
    return blocks


@given(
    name=st.sampled_from(list(WIRES)),
    steps=st.lists(st.tuples(WORDS, st.booleans()), max_size=6),
    arguments=st.lists(WORDS, min_size=1, max_size=3),
    cuts=st.lists(st.integers(0, 4000), max_size=40) | CUTS,
)
def test_an_answer_survives_the_way_to_the_client_and_back(name, steps, arguments, cuts):
    wire_type, decoder_for, encode = WIRES[name]
    kind = "responses" if name == "responses" else "anthropic"
    model = Model(name="m", upstream=Upstream(name="p", kind=kind, base_url="", preset=preset_for("", kind)))
    wire = wire_type({"include": ["reasoning.encrypted_content"]})
    frames = wire.begin() + [each for text, thinking in steps for each in wire.say(text, thinking)]
    for number, text in enumerate(arguments):
        frames += wire.call(f"call_{number}", "add", json.dumps({"a": text}))
    batches = batches_of(cut(b"".join(map(frame, frames + wire.end())), cuts), decoder_for(model, Usage()))

    stream = Stream(model, wants_thinking=True)
    content = content_of(b"".join(map(stream.add, batches)) + stream.ending(Usage()))
    for field, is_thinking in (("thinking", True), ("text", False)):
        said = "".join(text for text, thinking in steps if thinking == is_thinking)
        assert "".join(block.get(field, "") for block in content) == said
    uses = [block for block in content if block["type"] == "tool_use"]
    assert [use["input"]["a"] for use in uses] == arguments
    if encode:
        whole = Whole(model, wants_thinking=True)
        list(map(whole.add, batches))
        assert whole.as_json(Usage())["content"] == content

    results = [{"type": "tool_result", "tool_use_id": use["id"], "content": "1"} for use in uses]
    history = [HELLO, {"role": "assistant", "content": content}, {"role": "user", "content": results}]
    request = MessagesRequest({"model": "p/m", "max_tokens": 9, "messages": history}, [])
    sent = encode(model, request.as_prompt()) if encode else relay.addressed(model, request.body)
    wire_type(sent).check()
    if kind == "anthropic":
        assert sent["messages"][1]["content"] == wire.blocks
    else:
        assert [item["type"] for item in sent["input"][1 : -len(uses)]] == [
            item["type"] for item in wire.items
        ]


NAMES = st.sampled_from(
    "type text content source data id name input tool_use_id thinking signature role input_schema edits "  # noqa: SIM905
    "budget_tokens format effort user_id cache_control title".split()
)
KINDS = st.sampled_from(
    ["text", "image", "document", "tool_use", "tool_result", "thinking", "redacted_thinking"]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | KINDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=5,
)
BLOCKS = st.lists(
    st.builds(lambda kind, rest: {**rest, "type": kind}, KINDS, st.dictionaries(NAMES, JUNK, max_size=3)),
    max_size=2,
)
MESSAGE = st.fixed_dictionaries({"role": st.sampled_from(["user", "assistant", "system"]), "content": BLOCKS})
FIELDS = ["system", "tools", "tool_choice", "thinking", "output_config", "metadata", "context_management"]


@given(st.lists(MESSAGE, max_size=2), st.dictionaries(st.sampled_from(FIELDS), JUNK | BLOCKS, max_size=1))
def test_any_request_is_translated_or_refused_by_name(messages, fields):
    with suppress(BadParameter):
        request = MessagesRequest({"model": "p/m", "messages": [HELLO, *messages], **fields}, [])
        assert request.as_prompt().entries[0].parts[0].text == "Hello"
