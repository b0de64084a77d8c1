"""The `commandcode` kind: the Provider API's three formats or, by an admin's choice, the private route."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from chat.providers import errors, history, http, kinds, reader
from chat.providers.commandcode import accounts, generate, tables
from chat.providers.commandcode.refusals import translated
from chat.providers.commandcode.traits import PRIVATE_ROUTE
from chat.providers.decoding import count
from chat.providers.openai.request import encode
from chat.providers.openai.response import CompletionDecoder
from chat.providers.types import Batch, Prompt, Usage
from chat.providers.upstream import Listing, Model, Upstream
from switchboard.core import bulk
from switchboard.core.jsonio import JsonObject, clean

CLAUDE_OUTPUT_TOKENS = 64_000


class Completions(CompletionDecoder):
    def _besides_text(self, delta: JsonObject) -> None:
        # Under whichever name it came, it goes back under this one.
        reasoning = delta.get("reasoning_content") or delta.get("reasoning")
        super()._besides_text({**delta, "reasoning_content": reasoning})


async def ask(model: Model, prompt: Prompt, usage: Usage) -> AsyncGenerator[Batch]:
    is_private = bool(model.upstream.options.get(PRIVATE_ROUTE.name))
    try:
        batches = await (_generate if is_private else _provide)(model, prompt, usage)
        async with aclosing(batches):
            async for batch in batches:
                yield batch
    except errors.ProviderError as error:
        raise translated(model.upstream, error, on_private_route=is_private) from None


async def list_models(upstream: Upstream) -> list[Listing]:
    # Anyone may read the list, so it is no test of a key.
    await accounts.check_key(upstream)
    page = await http.json_of(upstream, await http.request(upstream, "/provider/v1/models"))
    try:
        return [_listing(clean(item)) for item in page["data"]]
    except LookupError, TypeError, AttributeError:
        raise errors.Unintelligible(upstream) from None


async def post(upstream: Upstream, body: JsonObject) -> http.Body:
    return await http.request(upstream, "/provider/v1/chat/completions", body)


async def _generate(model: Model, prompt: Prompt, usage: Usage) -> AsyncGenerator[Batch]:
    body = await bulk.run(prompt.is_long, generate.encode, model, prompt)
    decoder = generate.GenerateDecoder(model, usage)
    return reader.read(lambda: http.request(model.upstream, generate.PATH, body), decoder, generate.Lines)


async def _provide(model: Model, prompt: Prompt, usage: Usage) -> AsyncGenerator[Batch]:
    routes = model.details.get("routes") or ["/chat/completions"]
    if _is_claude(model.name) or routes == ["/messages"]:
        return (await kinds.adapter_for("anthropic")).ask(_at(model, "/provider"), prompt, usage)
    if "/responses" in routes and "/chat/completions" not in routes:
        return (await kinds.adapter_for("responses")).ask(_at(model, "/provider/v1"), prompt, usage)
    if model.name.startswith("deepseek/"):
        preset = replace(model.upstream.preset, requires_reasoning=True)
        model = replace(model, upstream=replace(model.upstream, preset=preset))
    return reader.read(lambda: history.send(model, prompt, encode, post), Completions(model, usage))


def _at(model: Model, path: str) -> Model:
    return replace(model, upstream=replace(model.upstream, base_url=model.upstream.base_url + path))


def _is_claude(model_name: str) -> bool:
    return model_name.startswith("claude-")


def _listing(item: Any) -> Listing:
    name = item["id"].strip()
    facts = tables.facts_of(name)
    return Listing(
        name=name,
        label=str(item.get("name") or ""),
        context_window=count(item.get("context_length")) or None,
        max_output_tokens=CLAUDE_OUTPUT_TOKENS if _is_claude(name) else None,
        adaptive_thinking=_is_claude(name) and "efforts" in facts,
        sees_images=facts.get("vision"),
        efforts=tuple(facts.get("efforts", "").split()) if facts else None,
        details={"routes": [str(route) for route in item.get("supported_endpoints") or ()]},
    )
