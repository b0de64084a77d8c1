"""Requests in the Chat Completions format."""

from collections.abc import Sequence

from chat.parts import Reasoning, Text, ToolCall
from chat.providers import history
from chat.providers.types import Entry, Image, Options, Prompt
from chat.providers.upstream import Model
from switchboard.core.jsonio import JsonObject, dumps
from tools.protocol import ToolSpec

# Gemini refuses a call that it has not signed, such as another model's, unless it bears this.
UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


def encode(model: Model, prompt: Prompt) -> JsonObject:
    body: JsonObject = {"messages": _messages(model, prompt), "stream": True, **_options(prompt.options)}
    if prompt.tools:
        body["tools"] = [_tool(tool) for tool in prompt.tools]
    if model.upstream.preset.id == "mistral":
        # It refuses this field, which only labels a request and which Claude Code always fills.
        body.pop("user", None)
    if prompt.options.cache_key:
        _turn_caching_on(model, body, prompt.options.cache_key)
    return addressed(model, body)


def _messages(model: Model, prompt: Prompt) -> list[JsonObject]:
    messages: list[JsonObject] = [{"role": "system", "content": prompt.system}] if prompt.system else []

    def add_question(parts: Sequence[object]) -> None:
        last_role = messages[-1]["role"] if messages else None
        if last_role == "user":
            # The answer between them was empty, and many chat templates insist on taking turns.
            messages[-1]["content"] += parts
            return
        if last_role == "tool" and model.upstream.preset.requires_answer_to_tools:
            messages.append({"role": "assistant", "content": "(stopped)"})
        messages.append({"role": "user", "content": list(parts)})

    ids = history.CallIds(model)
    for entry, with_images in history.entries_for(model, prompt):
        if entry.role == "user":
            add_question(entry.parts)
            continue
        messages += _round(model, entry, ids, offers_tools=bool(prompt.tools), with_images=with_images)
        # A tool's message holds only text, and nothing may come between a round's results.
        if with_images and (images := history.images_of_tools(entry)):
            add_question(images)
    for message in messages:
        if message["role"] == "user":
            message["content"] = _content(message["content"])
    return messages


def _turn_caching_on(model: Model, body: JsonObject, key: str) -> None:
    """Other servers cache by themselves, and some of them refuse a field that they do not know."""
    preset = model.upstream.preset.id
    if preset in ("openai", "azure"):
        body["prompt_cache_key"] = key
    elif preset == "openrouter" and model.name.startswith("anthropic/"):
        last = body["messages"][-1]
        if last["content"] and isinstance(last["content"], str):
            last["content"] = [{"type": "text", "text": last["content"]}]
        if last["content"]:
            last["content"][-1]["cache_control"] = {"type": "ephemeral"}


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


def _round(
    model: Model, entry: Entry, ids: history.CallIds, *, offers_tools: bool, with_images: bool
) -> list[JsonObject]:
    text = "\n\n".join(part.text for part in entry.parts if isinstance(part, Text) and part.text)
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
        if model.upstream.preset.id == "gemini":
            message["tool_calls"][0] = UNSIGNED | message["tool_calls"][0]
    result_of = history.result_before_images if with_images else history.result_without_images
    results = [
        {"role": "tool", "tool_call_id": call_id, "content": result_of(call)}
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
