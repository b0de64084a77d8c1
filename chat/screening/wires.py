"""Finds the texts in a gateway client's request, and puts back what the hooks make of them."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

from django.utils.translation import gettext as _

from chat.providers.types import WireRequest
from chat.providers.upstream import Model
from chat.screening.passages import Passage, Screen
from extensions.hooks import Chain
from switchboard.core import bulk
from switchboard.core.errors import Invalid
from switchboard.core.jsonio import JsonObject

SYSTEM_ROLES = ("system", "developer")
IN_MESSAGE = ("content", "refusal", "reasoning_content", "reasoning")
IN_BLOCK = (
    *("text", "refusal", "content", "thinking"),
    # Documents, search results, citations and what Anthropic's own tools gave.
    *("source", "title", "context", "citations", "cited_text", "document_title", "stdout", "stderr"),
)

# Where a text is: its holder, and its key or index there.
Place = tuple[Any, Any]


async def screen_wire(
    chain: Chain, model: Model, request: WireRequest, may_route: bool
) -> tuple[Model, WireRequest]:
    found = await bulk.run(request.is_long, _passages_in, request.body)
    screen = Screen(chain, model, None, may_route)
    await screen.run([passage for _place, passage in found])
    if changes := [(place, passage.outgoing) for place, passage in found if passage.screening]:
        request = await bulk.run(request.is_long, _changed, request, changes)
    return screen.model, request


def _changed(request: WireRequest, changes: Sequence[tuple[Place, str]]) -> WireRequest:
    """A copy, since for a fallback the hooks must begin from the client's own words."""
    copies: dict[int, Any] = {}
    changed = deepcopy(request, copies)
    for (holder, key), text in changes:
        copies[id(holder)][key] = text
    return changed


def _passages_in(body: JsonObject) -> list[tuple[Place, Passage]]:
    turns = list(_turns_in(body))
    roles = [role for role, _places in turns]
    answered = max((index for index, role in enumerate(roles[:-1]) if role == "assistant"), default=-1)
    # While a client runs its tools, their results go where the question was routed.
    question = max((index for index, role in enumerate(roles) if role == "user"), default=-1)
    found = []
    for index, (role, places) in enumerate(turns):
        is_latest = index > answered and role not in SYSTEM_ROLES
        for holder, key in places:
            passage = Passage(role=role, text=holder[key], is_latest=is_latest)
            passage.may_route = is_latest or index == question
            found.append(((holder, key), passage))
    for holder, key in _texts_in(body, ("prediction",)):
        found.append(((holder, key), Passage(role="assistant", text=holder[key])))
    return found


async def screen_inputs(chain: Chain, model: Model, inputs: list[Any]) -> list[Any]:
    """Texts to embed. They are never routed: another model's vectors would not compare."""
    if not chain:
        return inputs
    passages = {n: Passage(role="user", text=each) for n, each in enumerate(inputs) if isinstance(each, str)}
    if chain.guards and len(passages) < len(inputs):
        raise Invalid(
            _("input: An extension checks every text on this server, and cannot read tokens. Send text.")
        )
    await Screen(chain, model, None, may_route=False).run([each for each in passages.values() if each.text])
    return [passages[n].outgoing if n in passages else each for n, each in enumerate(inputs)]


def _turns_in(body: JsonObject) -> Iterator[tuple[str, list[Place]]]:
    """The messages as Chat Completions has them, where the system prompt and a tool's result each are one."""
    yield "system", list(_texts_in(body, ("system",)))
    for message in body["messages"]:
        blocks = content if isinstance(content := message.get("content"), list) else []
        is_result = [isinstance(block, dict) and block.get("type") == "tool_result" for block in blocks]
        if not any(is_result):
            yield message["role"], list(_texts_in(message, IN_MESSAGE))
            continue
        yield "tool", list(_texts_in(blocks, [n for n, result in enumerate(is_result) if result]))
        others = list(_texts_in(blocks, [n for n, result in enumerate(is_result) if not result]))
        if others := others + list(_texts_in(message, IN_MESSAGE[1:])):
            yield message["role"], others


def _texts_in(holder: Any, keys: Sequence[Any]) -> Iterator[Place]:
    """Providers take more shapes of content than the format names, and a hook must see them all."""
    for key in keys:
        match value := holder[key] if isinstance(holder, list) else holder.get(key):
            case str() if value:
                yield holder, key
            case list():
                yield from _texts_in(value, range(len(value)))
            case dict():
                # Anywhere but in a plain document, `data` is base64.
                yield from _texts_in(value, (*IN_BLOCK, "data") if value.get("type") == "text" else IN_BLOCK)
