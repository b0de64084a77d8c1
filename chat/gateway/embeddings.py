"""Embeddings, from any provider that speaks OpenAI's format for them."""

import base64
import struct
from typing import Any

from django.utils.translation import gettext as _

from chat import pipeline
from chat.gateway import fields
from chat.gateway.errors import BadParameter
from chat.providers import catalog, errors, kinds, relayed, sizes
from chat.providers.decoding import count
from chat.providers.types import Usage
from chat.providers.upstream import Model
from switchboard.accounts.auth import Caller
from switchboard.core.jsonio import JsonObject

MAX_INPUTS = 2048


async def create(caller: Caller, body: JsonObject) -> JsonObject:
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
    size.add_json(passed)

    async def ask(keyed: Model, usage: Usage) -> tuple[list[Any], Usage]:
        answer = await embed(keyed, body)
        try:
            if answer.get("error"):
                raise errors.reported(keyed.upstream, answer)
            reported = answer.get("usage") or {}
            usage.input_tokens = count(reported.get("prompt_tokens") or reported.get("total_tokens")) or None
            usage.output_tokens = 0
            return _vectors(answer["data"], len(inputs), as_base64=encoding == "base64"), usage
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError, struct.error):
            raise errors.Unintelligible(keyed.upstream) from None

    vectors, usage = await pipeline.call(caller, model, size, ask)
    tokens = usage.input_tokens or 0
    cost = None if usage.cost is None else float(usage.cost)
    return {
        "object": "list",
        "model": model.id,
        "data": [{"object": "embedding", "index": n, "embedding": each} for n, each in enumerate(vectors)],
        "usage": {"prompt_tokens": tokens, "total_tokens": tokens, "cost": cost},
    }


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


def _vectors(data: list[JsonObject], expected: int, *, as_base64: bool) -> list[Any]:
    """In the inputs' order and the encoding that was asked for, which some servers ignore."""
    if len(data) != expected:
        raise ValueError("Not one vector for each input")
    # Gemini leaves out an index of zero.
    vectors = [item["embedding"] for item in sorted(data, key=lambda item: item.get("index") or 0)]
    for index, vector in enumerate(vectors):
        if not (vector and isinstance(vector, str | list)):
            raise TypeError("Not a vector")
        if as_base64 and isinstance(vector, list):
            vectors[index] = base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
        elif not as_base64 and isinstance(vector, str):
            packed = base64.b64decode(vector)
            vectors[index] = struct.unpack(f"<{len(packed) // 4}f", packed)
    return vectors
