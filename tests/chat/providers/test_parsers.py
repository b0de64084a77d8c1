import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chat.providers import sse
from chat.providers.thinking import ThinkTags

CUTS = st.lists(st.integers(0, 400), max_size=40)


def cut(whole, points):
    edges = sorted({0, len(whole), *(point % (len(whole) + 1) for point in points)})
    return [whole[start:end] for start, end in pairwise(edges)]


def documents_in(chunks):
    splitter = sse.Splitter()
    payloads = [payload for chunk in chunks for payload in splitter.feed(chunk)] + splitter.close()
    return [document for payload in payloads for document in sse.documents(payload)]


def thought_and_said(chunks):
    thought, said = [], []
    tags = ThinkTags(thought.append, said.append)
    for chunk in chunks:
        tags.feed(chunk)
    tags.close()
    return "".join(thought), "".join(said)


@given(
    texts=st.lists(st.text("a é😀\u2028\u2029\x85\n\r:{", max_size=8), max_size=6),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    field=st.sampled_from(["data: ", "data:"]),
    noise=st.sampled_from(["", ": ping\n\n", "event: delta\n", "id: 7\nretry: 5\n", "\n", "data:\n\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
    indent=st.sampled_from([None, 1]),
    is_unterminated=st.booleans(),
    cuts=CUTS,
)
def test_events_survive_any_framing_and_any_cuts(
    texts, newline, field, noise, mark, indent, is_unterminated, cuts
):
    sent = [{"text": text} for text in texts]
    events = [json.dumps(each, ensure_ascii=False, indent=indent).split("\n") for each in sent]
    stream = "".join(noise + "".join(f"{field}{line}\n" for line in lines) + "\n" for lines in events)
    stream = mark + (stream.rstrip("\n") if is_unterminated else stream).replace("\n", newline)
    assert documents_in(cut(stream.encode(), cuts)) == sent


@given(st.binary(max_size=60) | st.text("data: {}\r\nevnro", max_size=80).map(str.encode), CUTS)
def test_cuts_never_change_the_payloads_of_any_bytes(stream, cuts):
    def payloads(chunks):
        splitter = sse.Splitter()
        return [payload for chunk in chunks for payload in splitter.feed(chunk)] + splitter.close()

    assert payloads(cut(stream, cuts)) == payloads([stream])


@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        (b'data: {"a":1}\ndata: {"a":2}\ndata: [DONE]\n', [{"a": 1}, {"a": 2}, sse.DONE]),
        (b'\n {\n"a": 1\n}\n', [{"a": 1}]),
        (b'event: error\ndata: {"message":"No"}\n\n', [{"error": {"message": "No"}}]),
        (b'data: {}\n\nerror: {"message":"No"}\n\n', [{}, {"error": {"message": "No"}}]),
        (b'data: {}\n\n{"error":"No"}\n', [{}, {"error": "No"}]),
        (b'data: {"a":"\xff"}\n\n', [{"a": "\ufffd"}]),
    ],
)
def test_bent_framing(stream, expected):
    assert documents_in([stream]) == documents_in(cut(stream, range(400))) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<think>a</think>b", ("a", "b")),
        ("\n<think>\na\n</think>\n\nb\n", ("a\n", "b\n")),
        ("<think>\n\n</think>\n\nb", ("", "b")),
        ("<think>never closed </thi", ("never closed </thi", "")),
        ("<think>a</think>", ("a", "")),
        ("`<think>a</think>` is the tag", ("", "`<think>a</think>` is the tag")),
        ("Use\n```\n<think>a</think>\n```", ("", "Use\n```\n<think>a</think>\n```")),
        ("<think>It ends at `</think>`.</think>b", ("It ends at `</think>`.", "b")),
        ("<think>A stray ` mark</think>b", ("A stray ` mark", "b")),
        ("<think>`a`</think>`b`", ("`a`", "`b`")),
        ("<think>1 < 2 <</think>b</think>", ("1 < 2 <", "b</think>")),
        ("  <thin", ("", "  <thin")),
        ("  <thinker>", ("", "  <thinker>")),
    ],
)
def test_think_tags_at_every_split_point(text, expected):
    for first in range(len(text)):
        for second in range(first, len(text)):
            assert thought_and_said(cut(text, [first, second])) == expected


@given(
    st.lists(st.sampled_from(["<think>", "</think>", "<", "</th", "`", "\n", " ", "a"])).map("".join), CUTS
)
def test_cuts_never_change_what_is_reasoning(text, cuts):
    for whole in (text, f"<think>{text}"):
        assert thought_and_said(cut(whole, cuts)) == thought_and_said([whole])
    if not text.lstrip().startswith("<think>"):
        assert thought_and_said(cut(text, cuts)) == ("", text)
