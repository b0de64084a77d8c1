"""A Chat Completions request as a Prompt, for providers of another kind. Nothing is silently dropped."""

import re
from typing import Any, Literal, TypeVar

from referencing.exceptions import Unresolvable

from chat.gateway.errors import BadParameter, Untranslatable
from chat.parts import Part, Text, ToolCall
from chat.providers.types import Entry, Image, Options, Prompt
from switchboard.core.jsonio import JsonObject
from tools.protocol import ToolSpec
from tools.schemas import object_root

T = TypeVar("T")

TRANSLATED = {
    *("model", "messages", "stream", "stream_options", "tools", "tool_choice", "parallel_tool_calls"),
    *("max_tokens", "max_completion_tokens", "temperature", "top_p", "stop", "response_format"),
    *("reasoning_effort", "user", "safety_identifier"),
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
TYPE_NAMES = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}
IMAGE_URL = re.compile(r"https?://|data:image/[\w.+-]+;base64,", re.IGNORECASE)


def translate(body: JsonObject) -> Prompt:
    body = {name: value for name, value in body.items() if value not in (None, DEFAULTS.get(name))}
    for name in body:
        if name not in TRANSLATED:
            raise Untranslatable(name)
    tools = [_tool(tool, f"tools[{index}]") for index, tool in enumerate(_get(body, "tools", list) or ())]
    system, entries = _history(body["messages"])
    return Prompt(system, entries, tools, _options(body, tools))


def _get(holder: JsonObject, name: str, kind: type[T], path: str = "") -> T | None:
    return None if holder.get(name) is None else _required(holder, name, kind, path)


def _required(holder: Any, name: str, kind: type[T], path: str = "") -> T:
    if not isinstance(holder, dict):
        raise BadParameter(path, "This must be an object.")
    if type(value := holder.get(name)) is not kind:
        raise BadParameter(f"{path}.{name}".lstrip("."), f"This must be {TYPE_NAMES[kind]}.")
    return value


def _history(messages: list[JsonObject]) -> tuple[str, list[Entry]]:
    system: list[str] = []
    entries: list[Entry] = []
    unanswered: list[ToolCall] = []
    for index, message in enumerate(messages):
        path, role = f"messages[{index}]", message["role"]
        if role == "tool":
            call_id = _required(message, "tool_call_id", str, path)
            if not (call := next((each for each in unanswered if each.wire_id == call_id), None)):
                raise BadParameter(f"{path}.tool_call_id", "This answers no call of the message before it.")
            call.result = _text(message, path)
            unanswered.remove(call)
        elif unanswered:
            break
        elif role in ("system", "developer"):
            system.append(_text(message, path))
        elif role == "user":
            entries.append(Entry("user", _content(message, path)))
        elif role == "assistant":
            unanswered = _calls(message, path)
            entries.append(Entry("assistant", [Text(text=_text(message, path)), *unanswered]))
        else:
            raise Untranslatable(f"{path}.role")
    if unanswered:
        raise BadParameter(
            "messages", f"The tool call “{unanswered[0].wire_id}” is not followed by its result."
        )
    return "\n\n".join(system), entries


def _content(message: JsonObject, path: str) -> list[Part | Image]:
    content = message.get("content")
    if isinstance(content, str | None):
        return [Text(text=content or message.get("refusal") or "")]
    pieces = _required(message, "content", list, path)
    return [_piece(piece, f"{path}.content[{index}]") for index, piece in enumerate(pieces)]


def _piece(piece: Any, path: str) -> Text | Image:
    match _required(piece, "type", str, path):
        case "text" | "refusal" as kind:
            return Text(text=_required(piece, kind, str, path))
        case "image_url":
            url = piece.get("image_url")
            url = url if isinstance(url, str) else _required(url, "url", str, f"{path}.image_url")
            if not IMAGE_URL.match(url):
                raise BadParameter(
                    f"{path}.image_url", "Send an http(s) URL, or an image as a base64 data URL."
                )
            return Image(url)
        case kind:
            raise Untranslatable(f"{path}.{kind}")


def _text(message: JsonObject, path: str) -> str:
    texts = []
    for index, part in enumerate(_content(message, path)):
        if not isinstance(part, Text):
            raise BadParameter(f"{path}.content[{index}]", "Only a user's message can hold an image.")
        texts.append(part.text)
    return "\n\n".join(texts)


def _calls(message: JsonObject, path: str) -> list[ToolCall]:
    for name in ("function_call", "audio"):
        if message.get(name):
            raise Untranslatable(f"{path}.{name}")
    calls = []
    for index, call in enumerate(_get(message, "tool_calls", list, path) or ()):
        at = f"{path}.tool_calls[{index}]"
        call_id, function = _required(call, "id", str, at), _required(call, "function", dict, at)
        name = _required(function, "name", str, f"{at}.function")
        arguments = _get(function, "arguments", str, f"{at}.function") or ""
        calls.append(ToolCall(id=call_id, wire_id=call_id, name=name, arguments=arguments))
    return calls


def _tool(tool: Any, path: str) -> ToolSpec:
    if _required(tool, "type", str, path) != "function":
        raise Untranslatable(f"{path}.type")
    function = _required(tool, "function", dict, path)
    path = f"{path}.function"
    try:
        parameters = object_root(_get(function, "parameters", dict, path) or {})
    except (Unresolvable, TypeError, AttributeError, ValueError):
        raise BadParameter(f"{path}.parameters", "This is not a valid JSON Schema.") from None
    description = _get(function, "description", str, path) or ""
    return ToolSpec(_required(function, "name", str, path), description, parameters)


def _options(body: JsonObject, tools: list[ToolSpec]) -> Options:
    stop = [body["stop"]] if isinstance(body.get("stop"), str) else _get(body, "stop", list) or []
    if not all(isinstance(each, str) for each in stop):
        raise BadParameter("stop", "This must be text, or a list of texts.")
    for name in ("temperature", "top_p"):
        if type(body.get(name, 0)) not in (int, float):
            raise BadParameter(name, "This must be a number.")
    limit_name = "max_completion_tokens" if "max_completion_tokens" in body else "max_tokens"
    if (limit := _get(body, limit_name, int)) is not None and limit < 1:
        raise BadParameter(limit_name, "This must be at least 1.")
    return Options(
        max_tokens=limit,
        temperature=body.get("temperature"),
        top_p=body.get("top_p"),
        stop=stop,
        tool_choice=_tool_choice(body.get("tool_choice", "auto"), tools),
        parallel_tool_calls=_get(body, "parallel_tool_calls", bool) is not False,
        output_schema=_output_schema(body.get("response_format", {"type": "text"})),
        effort=_get(body, "reasoning_effort", str),
        wants_reasoning="reasoning_effort" in body,
        end_user=_get(body, "safety_identifier", str) or _get(body, "user", str),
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
    raise BadParameter("tool_choice", "Use auto, none, or with tools: required or one of their functions.")


def _output_schema(response_format: Any) -> JsonObject | None:
    match response_format:
        case {"type": "text"}:
            return None
        case {"type": "json_schema", "json_schema": {"schema": dict(schema)}}:
            return schema
    raise Untranslatable("response_format")
