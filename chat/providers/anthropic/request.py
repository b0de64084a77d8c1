"""Requests in the Messages format."""

from chat.parts import Reasoning, Text, ToolCall
from chat.providers import history
from chat.providers.types import Entry, Image, Options, Prompt
from chat.providers.upstream import Model
from switchboard.core.jsonio import JsonObject
from tools.protocol import ToolSpec

# The format requires a limit. This one is used where the provider does not list the model's own.
DEFAULT_MAX_TOKENS = 8192
LARGEST_DEFAULT_MAX_TOKENS = 32_000
SENT_AS = {"minimal": "low"}
BLOCK_BINDING_BETA = "thinking-binding-controls-2026-08-01"


def encode(model: Model, prompt: Prompt) -> JsonObject:
    options = prompt.options
    default_limit = min(model.max_output_tokens or DEFAULT_MAX_TOKENS, LARGEST_DEFAULT_MAX_TOKENS)
    body = {
        "model": model.name,
        "stream": True,
        "max_tokens": options.max_tokens or default_limit,
        "system": prompt.system if prompt.system.strip() else None,
        "messages": _messages(model, prompt),
        "tools": [_tool(tool) for tool in prompt.tools] or None,
        "tool_choice": _tool_choice(options) if prompt.tools else None,
        "stop_sequences": list(options.stop) or None,
        # Compatible servers take these two. Anthropic refuses them, by name.
        "temperature": options.temperature,
        "top_p": options.top_p,
        "thinking": _thinking(model, options),
        "output_config": _output_config(options) or None,
        "metadata": {"user_id": options.end_user} if options.end_user else None,
    }
    return {name: value for name, value in body.items() if value is not None}


def _messages(model: Model, prompt: Prompt) -> list[JsonObject]:
    messages: list[JsonObject] = []

    def add(role: str, blocks: list[JsonObject]) -> None:
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        elif blocks:
            messages.append({"role": role, "content": blocks})

    ids = history.CallIds(model)
    for entry, with_images in history.entries_for(model, prompt):
        blocks, results = _blocks(model, entry, ids, with_images=with_images)
        # A round that was stopped while it was still thinking said nothing.
        if any("thinking" not in block["type"] for block in blocks):
            add(entry.role, blocks)
            add("user", results)
    if prompt.options.cache_key and messages and messages[-1]["role"] == "user":
        # The next request begins with all of this one. A mark on a block is the form that every server knows.
        messages[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    return messages


def thinking_block(model: Model, part: Reasoning) -> JsonObject | None:
    if not (block := history.issued_by(model, part.replay)):
        return None
    return {**block, "thinking": part.text} if block["type"] == "thinking" else block


def _blocks(
    model: Model, entry: Entry, ids: history.CallIds, *, with_images: bool
) -> tuple[list[JsonObject], list[JsonObject]]:
    blocks: list[JsonObject] = []
    results = []
    for part in entry.parts:
        match part:
            case Text() if part.text.strip():
                blocks.append({"type": "text", "text": part.text})
            case Image():
                blocks.append({"type": "image", "source": _image_source(part.url)})
            case Reasoning() if block := thinking_block(model, part):
                blocks.append(block)
            case ToolCall():
                call_id, name = ids.of(part), history.legal_name(part)
                arguments = history.arguments_of(part)
                blocks.append({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
                result = {"type": "tool_result", "tool_use_id": call_id, "is_error": part.is_error}
                results.append({**result, "content": _result(part, with_images)})
    return blocks, results


def _result(call: ToolCall, with_images: bool) -> str | list[JsonObject]:
    if not (call.images and with_images):
        return history.result_without_images(call) or "(no output)"
    text = [{"type": "text", "text": call.result}] if (call.result or "").strip() else []
    return [*text, *({"type": "image", "source": _image_source(url)} for url in call.images)]


def _image_source(url: str) -> JsonObject:
    if not url.startswith("data:"):
        return {"type": "url", "url": url}
    header, _, data = url.removeprefix("data:").partition(",")
    media_type = header.partition(";")[0].lower().replace("image/jpg", "image/jpeg")
    return {"type": "base64", "media_type": media_type, "data": data}


def _tool(tool: ToolSpec) -> JsonObject:
    return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}


def _tool_choice(options: Options) -> JsonObject | None:
    one_at_a_time = {} if options.parallel_tool_calls else {"disable_parallel_tool_use": True}
    match options.tool_choice:
        case "none":
            return {"type": "none"}
        case "required":
            return {"type": "any", **one_at_a_time}
        case ToolSpec(name=name):
            return {"type": "tool", "name": name, **one_at_a_time}
    return {"type": "auto", **one_at_a_time} if one_at_a_time else None


def _thinking(model: Model, options: Options) -> JsonObject | None:
    if options.effort == "none":
        return {"type": "disabled"}
    if not (model.adaptive_thinking and options.wants_reasoning):
        return None
    thinking: JsonObject = {"type": "adaptive", "display": "summarized"}
    if model.upstream.preset.id == "anthropic":
        # A signature covers all that came before it. Without this, a chat whose system prompt or
        # tools have changed since would be refused for good.
        thinking["block_binding"] = {"prefix_mismatch_behavior": "drop_block"}
    return thinking


def _output_config(options: Options) -> JsonObject:
    config: JsonObject = {}
    if options.effort and options.effort != "none":
        config["effort"] = SENT_AS.get(options.effort, options.effort)
    if options.output_schema is not None:
        config["format"] = {"type": "json_schema", "schema": options.output_schema}
    return config
