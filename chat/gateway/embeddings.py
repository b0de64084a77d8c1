"""Embeddings, from any provider that speaks OpenAI's format for them."""

import struct
from collections.abc import Iterator
from typing import Any

import orjson
from django.utils.translation import gettext as _

from chat import pipeline
from chat.gateway import fields, vectors
from chat.gateway.errors import BadParameter
from chat.providers import catalog, errors, kinds, relayed, sizes
from chat.providers.decoding import count
from chat.providers.types import Usage
from chat.providers.upstream import Model, Upstream
from switchboard.accounts.auth import Caller
from switchboard.core import bulk
from switchboard.core.jsonio import JsonObject

MAX_INPUTS = 2048
VECTORS_AT_ONCE = 128


async def create(caller: Caller, body: JsonObject) -> Iterator[bytes]:
    """The reply's JSON, in pieces."""
    model_id, inputs = fields.model_id(body), _inputs(body.get("input"))
    if (encoding := body.get("encoding_format")) not in (None, "float", "base64"):
        raise BadParameter("encoding_format", _("This must be float or base64."))
    model = await catalog.resolve(caller.user_id, model_id, for_embeddings=True)
    adapter = await kinds.adapter_for(model.upstream.kind)
    if not (embed := getattr(adapter, "embed", None)):
        raise BadParameter("model", _("This model's provider has no embeddings. Choose another model."))
    await pipeline.check_other_models(caller, model, body)
    passed = await pipeline.screen_inputs(caller, model, inputs)
    if passed != inputs:
        body = {**body, "input": passed[0] if isinstance(body["input"], str) else passed}
    size = sizes.Size(answers=0, surcharge=relayed.surcharge(body))
    await bulk.run(not isinstance(passed[0], str), size.add_json, passed)

    async def ask(keyed: Model, usage: Usage) -> tuple[list[bytes], Usage]:
        reply = [piece async for piece in await embed(keyed, body)]
        is_large, as_base64 = sum(map(len, reply)) > bulk.MANY_BYTES, encoding == "base64"
        found = await bulk.run(is_large, _vectors_in, reply, keyed.upstream, usage, len(inputs), as_base64)
        return found, usage

    return _as_json(model, *await pipeline.call(caller, model, size, ask))


def _inputs(given: Any) -> list[Any]:
    """Each is a text, or a list of token numbers."""
    inputs = [given] if isinstance(given, str) or _is_tokens(given) else given
    if not (isinstance(inputs, list) and inputs):
        raise BadParameter("input", _("Send a text, or a list of at least one."))
    if len(inputs) > MAX_INPUTS:
        raise BadParameter("input", _("Send at most {limit} inputs at a time.").format(limit=MAX_INPUTS))
    for index, each in enumerate(inputs):
        if not (isinstance(each, str) or _is_tokens(each)):
            raise BadParameter(f"input[{index}]", _("This must be text, or a list of token numbers."))
    return inputs


def _is_tokens(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(type(each) is int for each in value)


def _vectors_in(
    reply: list[bytes], upstream: Upstream, usage: Usage, expected: int, as_base64: bool
) -> list[bytes]:
    try:
        answer, found = vectors.outline_of(reply)
        if answer.get("error"):
            raise errors.reported(upstream, answer)
        reported = answer.get("usage") or {}
        usage.input_tokens = count(reported.get("prompt_tokens") or reported.get("total_tokens")) or None
        usage.output_tokens = 0
        if len(answer["data"]) == expected:
            return vectors.in_order(answer["data"], found, as_base64=as_base64)
    except LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError, struct.error:
        pass
    raise errors.Unintelligible(upstream)


def _as_json(model: Model, found: list[bytes], usage: Usage) -> Iterator[bytes]:
    tokens, cost = usage.input_tokens or 0, None if usage.cost is None else float(usage.cost)
    counts = {"prompt_tokens": tokens, "total_tokens": tokens, "cost": cost}
    yield b'{"object":"list","model":%b,"usage":%b,"data":[' % (orjson.dumps(model.id), orjson.dumps(counts))
    for start in range(0, len(found), VECTORS_AT_ONCE):
        numbered = enumerate(found[start : start + VECTORS_AT_ONCE], start)
        items = (b'{"object":"embedding","index":%d,"embedding":%b}' % each for each in numbered)
        yield b"," * bool(start) + b",".join(items)
    yield b"]}"
