"""Fits a stored chat into a model's context window, by leaving out its oldest messages."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from chat.parts import ToolCall
from chat.providers.sizes import Size, preamble_of
from chat.providers.types import Entry, Prompt
from chat.providers.upstream import Model

LEFT_OUT = "[This result was left out, because the conversation has outgrown the context window.]"
ANSWER_TOKENS = 8192
# The cut moves in steps of this share of the room, so that the provider's cache holds for many turns.
STEP = 0.2
# Sizes are only estimates. When the provider finds a request too long, the next is this much of it.
SHRINK = 0.7
REMEMBERED_CHATS = 10_000

# The room that a provider's refusals have shown, by chat and model.
_learned = OrderedDict[tuple[str | None, str], int]()


@dataclass(frozen=True, slots=True)
class Fitted:
    prompt: Prompt
    tokens: int = 0
    messages_left_out: int = 0
    results_left_out: int = 0


def fit(model: Model, prompt: Prompt) -> Fitted:
    """The latest question always stays, even if it cannot fit."""
    room = _room(model, prompt)
    if room is None:
        return Fitted(prompt)
    entries = prompt.entries
    sizes = [_tokens(entry) for entry in entries]
    total = preamble_of(prompt).likely_tokens + sum(sizes)
    if total <= room:
        return Fitted(prompt, total)
    step = max(1, int(room * STEP))
    to_drop = -((room - total) // step) * step
    cut = dropped = before = 0
    for index, entry in enumerate(entries):
        if entry.role == "user" and dropped < to_drop:
            cut, dropped = index, before
        before += sizes[index]
    kept, freed, results = _without_old_results(entries[cut:], total - dropped - room)
    return Fitted(replace(prompt, entries=kept), total - dropped - freed, _messages(entries[:cut]), results)


def shrink(model: Model, prompt: Prompt, refused: Fitted) -> Fitted | None:
    """Something shorter than what the provider has refused, if there is anything left to leave out."""
    key = (prompt.options.cache_key, model.id)
    tokens = refused.tokens or preamble_of(prompt).likely_tokens + sum(map(_tokens, prompt.entries))
    _learned[key] = int(tokens * SHRINK)
    if len(_learned) > REMEMBERED_CHATS:
        _learned.popitem(last=False)
    shorter = fit(model, prompt)
    if shorter.tokens < tokens:
        return shorter
    # The question alone is too long, which says nothing of how much history would fit.
    del _learned[key]
    return None


def _room(model: Model, prompt: Prompt) -> int | None:
    rooms = [_learned.get((prompt.options.cache_key, model.id))]
    if window := model.context_window:
        rooms.append(window - min(prompt.options.max_tokens or min(ANSWER_TOKENS, window // 4), window // 2))
    return min((room for room in rooms if room is not None), default=None)


def _tokens(entry: Entry) -> int:
    size = Size()
    for part in entry.parts:
        size.add_part(part)
    return size.likely_tokens


def _without_old_results(entries: Sequence[Entry], excess: int) -> tuple[list[Entry], int, int]:
    """For one long answer with many tool calls. The results that the model has yet to read stay."""
    kept, freed, count = list(entries), 0, 0
    for index, entry in enumerate(entries[:-1]):
        if freed >= excess:
            break
        parts = list(entry.parts)
        for place, part in enumerate(parts):
            if isinstance(part, ToolCall) and (part.images or len(part.result or "") > len(LEFT_OUT)):
                parts[place] = replace(part, result=LEFT_OUT, images=())
                count += 1
        kept[index] = replace(entry, parts=parts)
        freed += _tokens(entry) - _tokens(kept[index])
    return kept, freed, count


def _messages(entries: Sequence[Entry]) -> int:
    """An answer has one entry for each of its rounds."""
    runs = groupby(entries, lambda entry: entry.role)
    return sum(len(list(run)) if role == "user" else 1 for role, run in runs)
