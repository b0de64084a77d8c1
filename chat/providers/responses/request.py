"""Requests in the Responses format. The provider stores nothing, so each one carries the whole history."""

from chat.parts import Reasoning, Text, ToolCall
from chat.providers import errors, history
from chat.providers.types import Entry, Image, Options, Prompt
from chat.providers.upstream import Model
from switchboard.core.jsonio import JsonObject, dumps
from tools.protocol import ToolSpec


def encode(model: Model, prompt: Prompt) -> JsonObject:
    if prompt.options.stop:
        raise errors.UnsupportedOption(model, "stop")
    body = {
        "model": model.name,
        "stream": True,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "instructions": prompt.system or None,
        "input": _items(model, prompt),
        "tools": [_tool(tool) for tool in prompt.tools] or None,
        **_options(prompt.options),
    }
    return {name: value for name, value in body.items() if value is not None}


def _items(model: Model, prompt: Prompt) -> list[JsonObject]:
    items: list[JsonObject] = []
    ids = history.CallIds(model)
    for entry, with_images in history.entries_for(model, prompt):
        if entry.role == "assistant":
            items += _round(model, entry, ids, with_images)
            continue
        content = [_content(part) for part in entry.parts if isinstance(part, Text | Image)]
        if items and items[-1].get("role") == "user":
            # The answer between them was empty, and many chat templates insist on taking turns.
            items[-1]["content"] += content
        else:
            items.append({"type": "message", "role": "user", "content": content})
    return items


def _content(part: Text | Image) -> JsonObject:
    if isinstance(part, Image):
        return {"type": "input_image", "image_url": part.url, "detail": "auto"}
    return {"type": "input_text", "text": part.text}


def _round(model: Model, entry: Entry, ids: history.CallIds, with_images: bool) -> list[JsonObject]:
    """Only reasoning keeps its item's id: any other would be looked up among the stored ones."""
    items: list[JsonObject] = []
    results = []
    for part in entry.parts:
        match part:
            case Reasoning() if sealed := history.issued_by(model, part.replay):
                # Another account of the same pool could not decrypt it.
                if sealed["account"] == model.upstream.fingerprint:
                    items.append(sealed["item"])
            case Text() if part.text:
                phase = history.issued_by(model, part.replay)
                items.append({"type": "message", "role": "assistant", "content": part.text, **phase})
            case ToolCall():
                call_id, name = ids.of(part), history.legal_name(part)
                arguments = dumps(history.arguments_of(part))
                items.append(
                    {"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}
                )
                output = _output(part, with_images)
                results.append({"type": "function_call_output", "call_id": call_id, "output": output})
    # Reasoning is refused without the item that it led to, as a stop leaves it.
    while items and items[-1]["type"] == "reasoning":
        items.pop()
    return items + results


def _output(call: ToolCall, with_images: bool) -> str | list[JsonObject]:
    if not (call.images and with_images):
        return history.result_without_images(call)
    text = [Text(text=call.result)] if call.result else []
    return [*map(_content, text), *(_content(Image(url)) for url in call.images)]


def _tool(tool: ToolSpec) -> JsonObject:
    # Strict is the default here, and makes every optional argument a required one.
    described = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", **described, "strict": False}


def _options(options: Options) -> JsonObject:
    reasoning = {"effort": options.effort} if options.effort else {}
    if options.wants_reasoning and options.effort != "none":
        reasoning["summary"] = "auto"
    fields: JsonObject = {
        "max_output_tokens": options.max_tokens,
        "temperature": options.temperature,
        "top_p": options.top_p,
        "tool_choice": options.tool_choice,
        "parallel_tool_calls": None if options.parallel_tool_calls else False,
        "reasoning": reasoning or None,
        "safety_identifier": options.end_user,
        "prompt_cache_key": options.cache_key,
    }
    if isinstance(options.tool_choice, ToolSpec):
        fields["tool_choice"] = {"type": "function", "name": options.tool_choice.name}
    if options.output_schema is not None:
        fields["text"] = {
            "format": {
                "type": "json_schema",
                "name": "answer",
                "schema": options.output_schema,
                "strict": False,
            }
        }
    return fields
