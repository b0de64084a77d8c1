"""A Chat Completions request as a Prompt, for providers of another kind. Nothing is silently dropped."""

from typing import Any, Literal

from django.utils.translation import gettext as _

from chat.gateway import fields
from chat.gateway.errors import BadParameter, Untranslatable
from chat.gateway.fields import optional, required
from chat.gateway.unanswered import Unanswered
from chat.parts import Part, Text, ToolCall
from chat.providers.types import Entry, Image, Options, Prompt
from switchboard.core.jsonio import JsonObject
from tools.protocol import ToolSpec

TRANSLATED = {
    *("model", "messages", "stream", "stream_options", "tools", "tool_choice", "parallel_tool_calls"),
    *("max_tokens", "max_completion_tokens", "temperature", "top_p", "stop", "response_format"),
    *("reasoning_effort", "user", "safety_identifier", "prompt_cache_key"),
}
# Many clients spell out these defaults, which ask for nothing.
DEFAULTS: JsonObject = {
    "n": 1,
    "temperature": 1,
    "top_p": 1,
    "frequency_penalty": 0,
    "presence_penalty": 0,
    "logit_bias": {},
    "logprobs": False,
    "top_logprobs": 0,
    "store": False,
    "metadata": {},
    "service_tier": "auto",
    "modalities": ["text"],
}


def translate(body: JsonObject) -> Prompt:
    body = fields.asked_for(body, TRANSLATED, DEFAULTS)
    tools = [_tool(tool, f"tools[{index}]") for index, tool in enumerate(optional(body, "tools", list) or ())]
    system, entries = _history(body["messages"])
    return Prompt(system, entries, tools, _options(body, tools))


def _history(messages: list[JsonObject]) -> tuple[str, list[Entry]]:
    system: list[str] = []
    entries: list[Entry] = []
    unanswered = Unanswered()
    for index, message in enumerate(messages):
        path, role = f"messages[{index}]", message["role"]
        if role == "tool":
            call = unanswered.take(message, "tool_call_id", path)
            call.result = _text(message, path)
            continue
        unanswered.refuse_any()
        if role in ("system", "developer"):
            system.append(_text(message, path))
        elif role == "user":
            entries.append(Entry("user", _content(message, path)))
        elif role == "assistant":
            unanswered.add(calls := _calls(message, path))
            entries.append(Entry("assistant", [Text(text=_text(message, path)), *calls]))
        else:
            raise Untranslatable(f"{path}.role")
    unanswered.refuse_any()
    return "\n\n".join(system), entries


def _content(message: JsonObject, path: str) -> list[Part | Image]:
    content = message.get("content")
    if isinstance(content, str | None):
        return [Text(text=content or message.get("refusal") or "")]
    pieces = required(message, "content", list, path)
    return [_piece(piece, f"{path}.content[{index}]") for index, piece in enumerate(pieces)]


def _piece(piece: Any, path: str) -> Text | Image:
    match required(piece, "type", str, path):
        case "text" | "refusal" as kind:
            return Text(text=required(piece, kind, str, path))
        case "image_url":
            url = piece.get("image_url")
            url = url if isinstance(url, str) else required(url, "url", str, f"{path}.image_url")
            return fields.image(url, f"{path}.image_url")
        case kind:
            raise Untranslatable(f"{path}.{kind}")


def _text(message: JsonObject, path: str) -> str:
    texts = []
    for index, part in enumerate(_content(message, path)):
        if not isinstance(part, Text):
            raise BadParameter(f"{path}.content[{index}]", _("Only a user's message can hold an image."))
        texts.append(part.text)
    return "\n\n".join(texts)


def _calls(message: JsonObject, path: str) -> list[ToolCall]:
    for name in ("function_call", "audio"):
        if message.get(name):
            raise Untranslatable(f"{path}.{name}")
    calls = []
    for index, call in enumerate(optional(message, "tool_calls", list, path) or ()):
        at = f"{path}.tool_calls[{index}]"
        call_id, function = required(call, "id", str, at), required(call, "function", dict, at)
        name = required(function, "name", str, f"{at}.function")
        arguments = optional(function, "arguments", str, f"{at}.function") or ""
        calls.append(ToolCall(id=call_id, wire_id=call_id, name=name, arguments=arguments))
    return calls


def _tool(tool: Any, path: str) -> ToolSpec:
    if required(tool, "type", str, path) != "function":
        raise Untranslatable(f"{path}.type")
    function = required(tool, "function", dict, path)
    path = f"{path}.function"
    parameters = fields.tool_schema(function, "parameters", path)
    description = optional(function, "description", str, path) or ""
    return ToolSpec(required(function, "name", str, path), description, parameters)


def _options(body: JsonObject, tools: list[ToolSpec]) -> Options:
    return Options(
        max_tokens=fields.limit(
            body, "max_completion_tokens" if "max_completion_tokens" in body else "max_tokens"
        ),
        temperature=fields.number(body, "temperature"),
        top_p=fields.number(body, "top_p"),
        stop=fields.texts(body, "stop"),
        tool_choice=_tool_choice(body.get("tool_choice", "auto"), tools),
        parallel_tool_calls=optional(body, "parallel_tool_calls", bool) is not False,
        output_schema=_output_schema(body.get("response_format", {"type": "text"})),
        effort=optional(body, "reasoning_effort", str),
        wants_reasoning="reasoning_effort" in body,
        end_user=optional(body, "safety_identifier", str) or optional(body, "user", str),
        cache_key=optional(body, "prompt_cache_key", str),
    )


def _tool_choice(choice: Any, tools: list[ToolSpec]) -> Literal["none", "required"] | ToolSpec | None:
    match choice:
        case "auto":
            return None
        case "none":
            return "none"
        case "required" if tools:
            return "required"
        case {"function": {"name": name}} if named := [tool for tool in tools if tool.name == name]:
            return named[0]
    raise BadParameter("tool_choice", _("Use auto, none, or with tools: required or one of their functions."))


def _output_schema(response_format: Any) -> JsonObject | None:
    match response_format:
        case {"type": "text"}:
            return None
        case {"type": "json_schema", "json_schema": {"schema": dict(schema)}}:
            return schema
    raise Untranslatable("response_format")
