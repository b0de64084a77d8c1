"""Makes stored history acceptable to whichever provider is asked next."""

import hashlib
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from chat.parts import Replay, Text, ToolCall
from chat.providers import errors
from chat.providers.types import Entry, Image, Prompt
from chat.providers.upstream import Model, Upstream
from switchboard.core import bulk, jsonio
from switchboard.core.errors import InvalidJson


def entries_for(model: Model, prompt: Prompt) -> Iterator[tuple[Entry, bool]]:
    """Each entry, and whether its tools' images go with it.

    They go only with their own answer. Kept, they would soon pass the request's size limit.
    """
    entries = prompt.entries
    if entries and entries[0].role == "assistant":
        # As an imported chat may begin. Many providers insist that the user speaks first.
        entries = [Entry("user", [Text(text="(start)")]), *entries]
    asked_at = max((index for index, entry in enumerate(entries) if entry.role == "user"), default=0)
    for index, entry in enumerate(entries):
        yield entry, index > asked_at and model.sees_images is not False


async def send[T](
    model: Model,
    prompt: Prompt,
    encode: Callable[[Model, Prompt], jsonio.JsonObject],
    post: Callable[[Upstream, jsonio.JsonObject], Awaitable[T]],
) -> T:
    """Few lists say which models see. One that refuses a tool's images is told of them in words."""
    try:
        return await post(model.upstream, await bulk.run(prompt.is_long, encode, model, prompt))
    except errors.Rejected:
        sent = (
            part for entry, with_images in entries_for(model, prompt) if with_images for part in entry.parts
        )
        if model.sees_images is not None or not any(
            isinstance(part, ToolCall) and part.images for part in sent
        ):
            raise
    return await send(replace(model, sees_images=False), prompt, encode, post)


class CallIds:
    """Gives each call of one request a legal, unique id, and the same one next time, so caches still hit."""

    def __init__(self, model: Model) -> None:
        self._is_legal = re.compile(model.upstream.preset.call_id_pattern).fullmatch
        self._taken: set[str] = set()

    def of(self, call: ToolCall) -> str:
        chosen = call.wire_id
        while chosen in self._taken or not self._is_legal(chosen):
            # Nine letters and digits suit the strictest provider.
            chosen = hashlib.sha256(f"{len(self._taken)}:{chosen}".encode()).hexdigest()[:9]
        self._taken.add(chosen)
        return chosen


def legal_name(call: ToolCall) -> str:
    """A model can make up any name, and providers then refuse their own history."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call.name[:64]) or "unnamed"


def arguments_of(call: ToolCall) -> jsonio.JsonObject:
    """Empty or broken arguments go back as none. The call's result says what was wrong with them."""
    with suppress(InvalidJson):
        return jsonio.parse_object(call.arguments)
    return {}


def result_without_images(call: ToolCall) -> str:
    if not call.images:
        return call.result or ""
    note = f"[The tool gave {len(call.images)} image(s), which the user can see and you cannot.]"
    return f"{call.result}\n\n{note}" if call.result else note


def result_before_images(call: ToolCall) -> str:
    return call.result or ("[The tool's images follow.]" if call.images else "")


def images_of_tools(entry: Entry) -> list[Text | Image]:
    """As a user's message, for a wire whose tool results hold only text."""
    parts: list[Text | Image] = []
    for call in entry.parts:
        if isinstance(call, ToolCall) and call.images:
            parts += [Text(text=f"The tool {legal_name(call)} gave:"), *map(Image, call.images)]
    return parts


def issued_by(model: Model, replay: Replay | None) -> jsonio.JsonObject:
    return replay["data"] if replay and replay["issuer"] == model.issuer else {}
