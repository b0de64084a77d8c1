"""Finds the texts in a request, and puts back what the hooks on `chat.message.send` make of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol
from uuid import UUID

from chat.parts import Part, Text, ToolCall
from chat.providers.types import Entry, Image, Prompt
from chat.providers.upstream import Model
from chat.screening.passages import Passage, Screen
from extensions.hooks import Chain
from switchboard.core import bulk

WITHHELD = "[Withheld by an extension.]"

Screened = Text | ToolCall


class StoredChat(Protocol):
    """A chat whose history the server owns, and which must therefore remember what hooks decide."""

    @property
    def conversation_id(self) -> UUID: ...

    async def keep(self, changed: Sequence[Screened]) -> None:
        """Store these parts' new `screening`."""


async def screen_prompt(
    chain: Chain, model: Model, prompt: Prompt, chat: StoredChat | None, may_route: bool
) -> tuple[Model, Prompt]:
    parts = (part for entry in prompt.entries for part in entry.parts)
    if not chain and not any(getattr(part, "screening", None) for part in parts):
        return model, prompt
    found = await bulk.run(prompt.is_long, list, _passages_in(prompt, is_stored=bool(chat)))
    imported = {
        id(part): _written_in(part) for part, _ in found if isinstance(part, ToolCall) and part.is_imported
    }
    system = Passage(role="system", text=prompt.system)
    passages = [*([system] if system.text else []), *(passage for _, passage in found)]
    passages += [passage for written in imported.values() for passage in written.values()]
    screen = Screen(chain, model, chat.conversation_id if chat else None, may_route)
    try:
        await screen.run(passages)
    finally:
        changed = [(part, passage) for part, passage in found if part.screening != passage.screening]
        for part, passage in changed:
            part.screening = passage.screening
        if chat and changed:
            await chat.keep([part for part, _ in changed])
    altered = {
        id(part): passage
        for part, passage in found
        if passage.screening or passage.is_withheld or id(part) in imported
    }
    entries = _as_sent(prompt.entries, altered, imported) if altered else prompt.entries
    tools = prompt.tools if screen.model.calls_tools else ()
    return screen.model, replace(prompt, system=system.outgoing, entries=entries, tools=tools)


def _passages_in(prompt: Prompt, *, is_stored: bool) -> Iterator[tuple[Screened, Passage]]:
    for entry in prompt.entries:
        is_latest = entry is prompt.entries[-1]
        for part in entry.parts:
            role: str
            if isinstance(part, ToolCall):
                role, text = "tool", part.result or ""
            # A stored answer was written by a model, where an extension can make one up.
            elif isinstance(part, Text) and (entry.role == "user" or part.is_edited or not is_stored):
                role, text = entry.role, part.text
            else:
                continue
            passage = Passage(role=role, text=text, screening=part.screening)
            passage.is_latest = passage.may_route = is_latest
            passage.is_history = is_stored and not is_latest
            yield part, passage


def _written_in(call: ToolCall) -> dict[str, Passage]:
    """What a model would have written, if the call were not imported."""
    texts = {"name": call.name, "arguments": call.arguments}
    return {
        field: Passage(role="assistant", text=text, is_history=True) for field, text in texts.items() if text
    }


def _with_written(call: ToolCall, written: dict[str, Passage]) -> ToolCall:
    """Its id could hold any text too, so it gets a new one."""
    passed = {field: passage.outgoing for field, passage in written.items() if not passage.is_withheld}
    return replace(call, wire_id="", name=passed.get("name", ""), arguments=passed.get("arguments", ""))


def _as_sent(
    entries: Sequence[Entry], altered: dict[int, Passage], imported: dict[int, dict[str, Passage]]
) -> list[Entry]:
    def rewritten(part: Part | Image) -> Part | Image:
        if not (passage := altered.get(id(part))):
            return part
        text = WITHHELD if passage.is_withheld else passage.outgoing
        if isinstance(part, ToolCall):
            if part.is_imported:
                part = _with_written(part, imported[id(part)])
            return replace(part, result=text, images=() if passage.is_withheld else part.images)
        return Text(text=text)

    def is_withheld(part: Part | Image) -> bool:
        return id(part) in altered and altered[id(part)].is_withheld

    sent = []
    for entry, following in zip(entries, [*entries[1:], None], strict=True):
        is_unanswered = following and entry.role == following.role == "user"
        if not any(map(is_withheld, entry.parts)):
            sent.append(Entry(entry.role, [rewritten(part) for part in entry.parts]))
        elif not is_unanswered:
            # Hooks cannot see an image, so it shares the fate of the words beside it.
            sent.append(Entry(entry.role, [rewritten(p) for p in entry.parts if not isinstance(p, Image)]))
    return sent
