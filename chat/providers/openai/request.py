"""Requests in the Chat Completions format."""

from chat.parts import Reasoning, Text, ToolCall
from chat.providers import history
from chat.providers.types import Entry, Image, Options, Prompt
from chat.providers.upstream import Model
from switchboard.core.jsonio import JsonObject, dumps
from tools.protocol import ToolSpec


def encode(model: Model, prompt: Prompt) -> JsonObject:
    messages: list[JsonObject] = [{"role": "system", "content": prompt.system}] if prompt.system else []
    ids = history.CallIds(model)
    for entry in prompt.entries:
        if entry.role == "assistant":
            messages += _round(model, entry, ids, offers_tools=bool(prompt.tools))
        elif messages and messages[-1]["role"] == "user":
            # The answer between them was empty, and many chat templates insist on taking turns.
            messages[-1]["content"] += entry.parts
        else:
            if messages and messages[-1]["role"] == "tool" and model.upstream.preset.requires_answer_to_tools:
                messages.append({"role": "assistant", "content": "(stopped)"})
            messages.append({"role": "user", "content": list(entry.parts)})
    for message in messages:
        if message["role"] == "user":
            message["content"] = _content(message["content"])
    body: JsonObject = {"messages": messages, "stream": True, **_options(prompt.options)}
    if prompt.tools:
        body["tools"] = [_tool(tool) for tool in prompt.tools]
    return body


def addressed(model: Model, body: JsonObject) -> JsonObject:
    """Name the model as its provider does, ask for usage, and spell the limit so that it is obeyed."""
    preset = model.upstream.preset
    body = {**body, "model": model.name}
    stream_options = body.pop("stream_options", None) or {}
    if body.get("stream") and preset.accepts_stream_options:
        body["stream_options"] = {**stream_options, "include_usage": True}
    if preset.limit_field:
        old, new = body.pop("max_tokens", None), body.pop("max_completion_tokens", None)
        if (limit := old if new is None else new) is not None:
            body[preset.limit_field] = limit
    return body


def _content(parts: list[object]) -> str | list[JsonObject]:
    if not any(isinstance(part, Image) for part in parts):
        return "\n\n".join(part.text for part in parts if isinstance(part, Text))
    return [
        {"type": "image_url", "image_url": {"url": part.url}}
        if isinstance(part, Image)
        else {"type": "text", "text": part.text}
        for part in parts
        if isinstance(part, Image | Text)
    ]


def _round(model: Model, entry: Entry, ids: history.CallIds, offers_tools: bool) -> list[JsonObject]:
    text = "".join(part.text for part in entry.parts if isinstance(part, Text))
    calls = {ids.of(part): part for part in entry.parts if isinstance(part, ToolCall)}
    if not (text or calls):
        return []
    message: JsonObject = {
        "role": "assistant",
        "content": text or None,
        **_reasoning(model, entry, offers_tools),
    }
    if calls:
        message["tool_calls"] = [_call(model, call_id, call) for call_id, call in calls.items()]
    results = [
        {"role": "tool", "tool_call_id": call_id, "content": history.result_without_images(call)}
        for call_id, call in calls.items()
    ]
    return [message, *results]


def _reasoning(model: Model, entry: Entry, offers_tools: bool) -> JsonObject:
    parts = [part for part in entry.parts if isinstance(part, Reasoning)]
    fields: JsonObject = {}
    for part in parts:
        fields |= history.issued_by(model, part.replay)
    # The replay only notes that this field was used: its value is the parts' own text.
    used_field = fields.pop("reasoning_content", False)
    if offers_tools and (used_field or model.upstream.preset.requires_reasoning):
        fields["reasoning_content"] = "".join(part.text for part in parts) if used_field else ""
    return fields


def _call(model: Model, call_id: str, call: ToolCall) -> JsonObject:
    function = {"name": history.legal_name(call), "arguments": dumps(history.arguments_of(call))}
    return {"id": call_id, "type": "function", "function": function, **history.issued_by(model, call.replay)}


def _tool(tool: ToolSpec) -> JsonObject:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _options(options: Options) -> JsonObject:
    fields: JsonObject = {
        "max_tokens": options.max_tokens,
        "temperature": options.temperature,
        "top_p": options.top_p,
        "stop": list(options.stop) or None,
        "tool_choice": options.tool_choice,
        "parallel_tool_calls": None if options.parallel_tool_calls else False,
        "reasoning_effort": options.effort,
        "user": options.end_user,
    }
    if isinstance(options.tool_choice, ToolSpec):
        fields["tool_choice"] = {"type": "function", "function": {"name": options.tool_choice.name}}
    if options.output_schema is not None:
        schema = {"name": "answer", "schema": options.output_schema}
        fields["response_format"] = {"type": "json_schema", "json_schema": schema}
    return {name: value for name, value in fields.items() if value is not None}
