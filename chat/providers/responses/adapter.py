"""The `responses` kind: OpenAI, and any server that speaks its Responses API."""

import re
from collections.abc import AsyncGenerator, Callable
from functools import partial

from chat.providers import errors, history, http, reader
from chat.providers.openai.adapter import embed, list_models, post_to
from chat.providers.responses.request import encode
from chat.providers.responses.response import ResponseDecoder
from chat.providers.types import Batch, Prompt, Usage
from chat.providers.upstream import Model, Upstream
from switchboard.core.jsonio import JsonObject

__all__ = ["ask", "embed", "list_models", "post"]

Remedy = Callable[[JsonObject], JsonObject]


def _without_summary(body: JsonObject) -> JsonObject:
    rest = {name: value for name, value in body.items() if name != "reasoning"}
    effort = body.get("reasoning", {}).get("effort")
    return {**rest, "reasoning": {"effort": effort}} if effort else rest


def _without_encryption(body: JsonObject) -> JsonObject:
    return {name: value for name, value in body.items() if name != "include"}


# No list says which models reason, or which accounts may see summaries. A refusal does.
# Each of these takes out something that we added, and that the user never asked for.
REMEDIES: dict[str, Remedy] = {
    r"reasoning\.summary|reasoning summaries": _without_summary,
    r"encrypted content is not supported": _without_encryption,
}
_needed: dict[tuple[Upstream, str], set[Remedy]] = {}


def ask(model: Model, prompt: Prompt, usage: Usage) -> AsyncGenerator[Batch]:
    send = partial(history.send, model, prompt, encode, _post_until_accepted)
    return reader.read(send, ResponseDecoder(model, usage))


async def post(upstream: Upstream, body: JsonObject) -> http.Body:
    return await post_to("/responses", upstream, body)


async def _post_until_accepted(upstream: Upstream, body: JsonObject) -> http.Body:
    needed = _needed.setdefault((upstream, body["model"]), set())
    for known in needed:
        body = known(body)
    while True:
        try:
            return await post(upstream, body)
        except errors.Rejected as error:
            remedies = (
                each for words, each in REMEDIES.items() if re.search(words, error.said, re.IGNORECASE)
            )
            if not (remedy := next(remedies, None)) or remedy(body) == body:
                raise
            body = remedy(body)
            needed.add(remedy)
