"""A stand-in that is not a language model. It lets anyone drive the whole pipeline without a key."""

import asyncio
import re
import uuid
from collections.abc import AsyncGenerator

from chat.parts import Text, ToolCall
from chat.providers.types import Batch, Entry, Finished, Image, Prompt, TextDelta, ToolRequested, Usage
from chat.providers.upstream import Model

CALL = re.compile(r"call\s+(?P<name>[^\s{]+)\s*(?P<arguments>\{.*)?", re.IGNORECASE | re.DOTALL)
# Slow enough to be seen streaming, and never longer than about two seconds.
PIECE_CHARACTERS, MAX_PIECES, SECONDS_PER_PIECE = 8, 100, 0.02


async def ask(model: Model, prompt: Prompt, usage: Usage) -> AsyncGenerator[Batch]:
    """Nothing counts tokens here, so the usage stays unknown."""
    reply = _reply(prompt)
    if isinstance(reply, ToolRequested):
        yield [reply, Finished("tool_calls")]
        return
    size = max(PIECE_CHARACTERS, len(reply) // MAX_PIECES + 1)
    for start in range(0, len(reply), size):
        await asyncio.sleep(SECONDS_PER_PIECE if start else 0)
        yield [TextDelta(reply[start : start + size])]
    yield [Finished("stop")]


def _reply(prompt: Prompt) -> str | ToolRequested:
    last = prompt.entries[-1] if prompt.entries else Entry("user", [])
    if calls := [part for part in last.parts if isinstance(part, ToolCall)]:
        return "\n\n".join(map(_report, calls))
    said = [part.text if isinstance(part, Text) else "[image]" for part in last.parts if _is_visible(part)]
    text = "\n\n".join(said)
    if not (command := CALL.fullmatch(text.strip())):
        return text
    names = [tool.name for tool in prompt.tools]
    if command["name"] in names:
        return ToolRequested(f"call_{uuid.uuid4().hex[:24]}", command["name"], command["arguments"] or "{}")
    if not command["arguments"]:
        # Just a sentence, such as "call me".
        return text
    on_offer = ", ".join(f"`{name}`" for name in names) or "none"
    return f"There is no tool named `{command['name']}`. Tools on offer: {on_offer}."


def _is_visible(part: object) -> bool:
    return isinstance(part, Text | Image)


def _report(call: ToolCall) -> str:
    result = call.result or ""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", result))])
    return f"`{call.name}` {'failed' if call.is_error else 'returned'}:\n\n{fence}\n{result}\n{fence}"
