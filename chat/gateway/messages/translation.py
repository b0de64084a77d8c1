"""A Messages request as a Prompt, for providers of another kind. Nothing is silently dropped."""

import hashlib
from collections.abc import Iterator
from typing import Any, Literal

from django.utils.translation import gettext as _

from chat.gateway import fields
from chat.gateway.errors import BadParameter, Untranslatable
from chat.gateway.fields import optional, required
from chat.gateway.unanswered import Unanswered
from chat.parts import Part, Text, ToolCall
from chat.providers import seals
from chat.providers.types import Entry, Image, Options, Prompt
from switchboard.core.jsonio import JsonObject, dumps
from tools.protocol import ToolSpec

TRANSLATED = {
    *("model", "messages", "system", "stream", "tools", "tool_choice", "max_tokens", "temperature", "top_p"),
    *("stop_sequences", "thinking", "output_config", "metadata", "cache_control", "context_management"),
}
DEFAULTS: JsonObject = {"temperature": 1, "top_p": 1, "service_tier": "auto", "speed": "standard"}
# Each effort stands for the thinking budgets below its number. Any larger one is "high".
BUDGETS = {"low": 4096, "medium": 16_384}
MAX_END_USER_CHARACTERS = 64

Blocks = Iterator[tuple[JsonObject, str]]


def translate(body: JsonObject) -> Prompt:
    body = fields.asked_for(body, TRANSLATED, DEFAULTS)
    _check_context_management(optional(body, "context_management", dict) or {})
    tools = [_tool(tool, f"tools[{index}]") for index, tool in enumerate(optional(body, "tools", list) or ())]
    system = [_text(block, at) for block, at in _blocks(body, "system", "")]
    entries: list[Entry] = []
    unanswered = Unanswered()
    for index, message in enumerate(body["messages"]):
        path = f"messages[{index}]"
        blocks = _blocks(message, "content", path)
        if message["role"] == "system":
            system += [_text(block, at) for block, at in blocks]
        elif message["role"] == "user":
            if parts := _question(blocks, unanswered):
                entries.append(Entry("user", parts))
        elif message["role"] != "assistant":
            raise BadParameter(f"{path}.role", _("This must be user, assistant or system."))
        else:
            unanswered.refuse_any()
            entries.append(Entry("assistant", _answer(blocks)))
            unanswered.add(entries[-1].parts)
    unanswered.refuse_any()
    return Prompt("\n\n".join(system), entries, tools, _options(body, tools))


def _blocks(holder: JsonObject, name: str, path: str) -> Blocks:
    at = f"{path}.{name}".lstrip(".")
    if isinstance(content := holder.get(name), str):
        yield {"type": "text", "text": content}, at
        return
    for index, block in enumerate(optional(holder, name, list, path) or ()):
        required(block, "type", str, f"{at}[{index}]")
        yield block, f"{at}[{index}]"


def _text(block: JsonObject, path: str) -> str:
    if block["type"] != "text":
        raise Untranslatable(f"{path}.{block['type']}")
    return required(block, "text", str, path)


def _piece(block: JsonObject, path: str) -> Text | Image:
    match block:
        case {"type": "image", "source": {"type": "url", "url": str(url)}}:
            return fields.image(url, f"{path}.source")
        case {"type": "image", "source": {"type": "base64", "media_type": str(kind), "data": str(data)}}:
            return fields.image(f"data:{kind};base64,{data}", f"{path}.source")
        case {"type": "document", "citations": {"enabled": True}}:
            raise Untranslatable(f"{path}.citations")
        case {"type": "document", "source": {"type": "text", "data": str(text)}}:
            heading = [optional(block, name, str, path) for name in ("title", "context")]
            return Text(text="\n\n".join(filter(None, [*heading, text])))
    return Text(text=_text(block, path))


def _question(blocks: Blocks, unanswered: Unanswered) -> list[Part | Image]:
    """Settles the calls that it answers. Their images become the user's, which every wire can carry."""
    parts: list[Part | Image] = []
    for block, path in blocks:
        if block["type"] != "tool_result":
            parts.append(_piece(block, path))
            continue
        call = unanswered.take(block, "tool_use_id", path)
        pieces = [_piece(inner, at) for inner, at in _blocks(block, "content", path)]
        result = "\n\n".join(piece.text for piece in pieces if isinstance(piece, Text))
        call.settle(result, is_error=bool(optional(block, "is_error", bool, path)))
        if images := [piece for piece in pieces if isinstance(piece, Image)]:
            parts += [Text(text=f"The tool {call.name} gave:"), *images]
    return parts


def _answer(blocks: Blocks) -> list[Part]:
    parts: list[Part] = []
    sealed = seals.Sealed()
    for block, path in blocks:
        if block["type"] in seals.THINKING_BLOCKS:
            sealed = seals.opened(block)
            _restore(parts, sealed, is_late=block["type"] == "redacted_thinking")
        elif block["type"] == "tool_use":
            call_id, name = required(block, "id", str, path), required(block, "name", str, path)
            arguments = dumps(required(block, "input", dict, path))
            parts.append(
                ToolCall(id=call_id, wire_id=call_id, name=name, arguments=arguments, replay=sealed.call)
            )
            sealed = seals.Sealed()
        else:
            parts.append(Text(text=_text(block, path)))
    return parts


def _restore(parts: list[Part], sealed: seals.Sealed, *, is_late: bool) -> None:
    """A redacted block follows the text that its reasoning led to."""
    at = len(parts)
    while is_late and at and isinstance(text := parts[at - 1], Text):
        text.replay, at = sealed.text, at - 1
    parts[at:at] = sealed.reasoning


def _tool(tool: Any, path: str) -> ToolSpec:
    name = required(tool, "name", str, path)
    if tool.get("type") not in (None, "custom"):
        raise Untranslatable(f"{path}.type")
    description = optional(tool, "description", str, path) or ""
    return ToolSpec(name, description, fields.tool_schema(tool, "input_schema", path))


def _check_context_management(management: JsonObject) -> None:
    """Each provider decides for itself how much earlier thinking it reads. Other edits are Anthropic's."""
    for index, edit in enumerate(optional(management, "edits", list, "context_management") or ()):
        path = f"context_management.edits[{index}]"
        if not required(edit, "type", str, path).startswith("clear_thinking"):
            raise Untranslatable(path)


def _options(body: JsonObject, tools: list[ToolSpec]) -> Options:
    choice = optional(body, "tool_choice", dict) or {"type": "auto"}
    thinking = body.get("thinking", {"type": "disabled"})
    output = fields.asked_for(
        optional(body, "output_config", dict) or {}, {"effort", "format"}, {}, "output_config"
    )
    shape = optional(output, "format", dict, "output_config")
    end_user = optional(optional(body, "metadata", dict) or {}, "user_id", str, "metadata")
    is_too_long = end_user and len(end_user) > MAX_END_USER_CHARACTERS
    return Options(
        max_tokens=fields.limit(body, "max_tokens"),
        temperature=fields.number(body, "temperature"),
        top_p=fields.number(body, "top_p"),
        stop=fields.texts(body, "stop_sequences"),
        tool_choice=_tool_choice(choice, tools),
        parallel_tool_calls=not optional(choice, "disable_parallel_tool_use", bool, "tool_choice"),
        output_schema=required(shape, "schema", dict, "output_config.format") if shape else None,
        effort=optional(output, "effort", str, "output_config") or _effort_for(thinking),
        wants_reasoning=thinking.get("type") != "disabled",
        end_user=_digest(end_user) if is_too_long else end_user,
        cache_key=_digest(end_user or body.get("system")) if _has_cache_mark(body) else None,
    )


def _tool_choice(choice: JsonObject, tools: list[ToolSpec]) -> Literal["none", "required"] | ToolSpec | None:
    match choice:
        case {"type": "auto"}:
            return None
        case {"type": "none"}:
            return "none"
        case {"type": "any"} if tools:
            return "required"
        case {"type": "tool", "name": name} if named := [tool for tool in tools if tool.name == name]:
            return named[0]
    raise BadParameter("tool_choice", _("Use auto, none, or with tools: any or one of them by name."))


def _effort_for(thinking: JsonObject) -> str | None:
    if (budget := optional(thinking, "budget_tokens", int, "thinking")) is None:
        return None
    return next((effort for effort, above in BUDGETS.items() if budget < above), "high")


def _has_cache_mark(body: JsonObject) -> bool:
    lists = [body.get("system"), body.get("tools"), *(message["content"] for message in body["messages"])]
    holders = [body, *(holder for each in lists if isinstance(each, list) for holder in each)]
    return any(holder.get("cache_control") for holder in holders)


def _digest(value: Any) -> str:
    return hashlib.sha256(dumps(value).encode()).hexdigest()[:32]
