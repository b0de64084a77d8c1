"""The private route of the vendor's own program. It is sent nothing by which we could pass for that."""

from typing import Any
from uuid import uuid4

from django.utils import timezone

from chat.parts import Reasoning, Text, ToolCall
from chat.providers import errors, history, sse
from chat.providers.decoding import Decoder, PartialCall, as_text, count
from chat.providers.types import Entry, FinishReason, Image, Prompt, ReasoningEnded, Usage
from chat.providers.upstream import Model
from switchboard.core.jsonio import JsonObject, clean, dumps

PATH = "/alpha/generate"
DEFAULT_MAX_TOKENS = 32_000
REASONS: dict[str, FinishReason] = {"length": "length", "content-filter": "content_filter"}
# The route insists on hearing about a project. There is none.
NO_PROJECT = {
    **dict.fromkeys(("workingDir", "environment", "currentBranch", "mainBranch", "gitStatus"), ""),
    "structure": [],
    "isGitRepo": False,
    "recentCommits": [],
}


def encode(model: Model, prompt: Prompt) -> JsonObject:
    options = prompt.options
    lacking = {
        "stop": options.stop,
        "top_p": options.top_p is not None,
        "tool_choice": options.tool_choice,
        "parallel_tool_calls": not options.parallel_tool_calls,
        "response_format": options.output_schema is not None,
    }
    if name := next((name for name, is_set in lacking.items() if is_set), None):
        raise errors.UnsupportedOption(model, name)
    params = {
        "model": model.name,
        "system": prompt.system,
        "messages": _messages(model, prompt),
        "tools": [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in prompt.tools
        ],
        "max_tokens": options.max_tokens or DEFAULT_MAX_TOKENS,
        "temperature": options.temperature,
        "reasoning_effort": options.effort,
        "stream": True,
    }
    return {
        "config": {**NO_PROJECT, "date": timezone.now().date().isoformat()},
        **dict.fromkeys(("memory", "taste", "skills")),
        "threadId": str(uuid4()),
        "params": {name: value for name, value in params.items() if value is not None},
    }


def _messages(model: Model, prompt: Prompt) -> list[JsonObject]:
    messages: list[tuple[str, list[JsonObject]]] = []
    ids = history.CallIds(model)
    for entry, with_images in history.entries_for(model, prompt):
        content, results = _contents(model, entry, ids, with_images)
        # A round that was stopped while it was still thinking said nothing.
        if any(part["type"] != "reasoning" for part in content):
            images = history.images_of_tools(entry) if with_images else []
            shown = [_shown(model, part) for part in images]
            messages += [(entry.role, content), ("tool", results), ("user", shown)]
    return [{"role": role, "content": content} for role, content in messages if content]


def _contents(
    model: Model, entry: Entry, ids: history.CallIds, with_images: bool
) -> tuple[list[JsonObject], list[JsonObject]]:
    content, results = [], []
    for part in entry.parts:
        if isinstance(part, Image) or (isinstance(part, Text) and part.text.strip()):
            content.append(_shown(model, part))
        elif isinstance(part, Reasoning) and part.text and history.issued_by(model, part.replay):
            content.append({"type": "reasoning", "text": part.text})
        elif isinstance(part, ToolCall):
            call = {"toolCallId": ids.of(part), "toolName": history.legal_name(part)}
            content.append({"type": "tool-call", **call, "input": history.arguments_of(part)})
            text = history.result_before_images(part) if with_images else history.result_without_images(part)
            output = {"type": "error-text" if part.is_error else "text", "value": text}
            results.append({"type": "tool-result", **call, "output": output})
    return content, results


def _shown(model: Model, part: Text | Image) -> JsonObject:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    if not part.url.startswith("data:"):
        raise errors.UnsupportedOption(model, "image_url")
    return {"type": "image", "image": part.url, "mimeType": part.url[5:100].partition(";")[0]}


class Lines(sse.Splitter):
    """One JSON object a line, which may come dressed as a server-sent event."""

    def feed(self, chunk: bytes) -> list[bytes]:
        whole, newline, rest = chunk.rpartition(b"\n")
        if not newline:
            self._held.append(rest)
            return []
        lines, self._held = b"".join([*self._held, whole]).split(b"\n"), [rest]
        payloads = (line.strip().removeprefix(b"data:").lstrip() for line in lines)
        return [payload for payload in payloads if payload and not payload.startswith((b":", b"event:"))]

    def close(self) -> list[bytes]:
        return self.feed(b"\n")


class GenerateDecoder(Decoder):
    def __init__(self, model: Model, usage: Usage) -> None:
        super().__init__(model, usage)
        self._is_reasoning = False

    def decode(self, document: Any) -> None:
        if document is sse.DONE:
            return
        match document.get("type"):
            case "text-delta":
                self._seal_reasoning()
                self.tags.feed(as_text(document["text"]))
            case "reasoning-delta":
                self._is_reasoning = True
                self.add_reasoning(as_text(document["text"]))
            case "tool-call" if not document.get("providerExecuted"):
                given = document.get("input", document.get("args", {}))
                arguments = given if isinstance(given, str) else dumps(clean(given))
                name = as_text(document["toolName"])
                self.calls.append(PartialCall(str(document.get("toolCallId") or ""), name, [arguments]))
            case "finish" | "abort":
                self._end(document)
            case "error" | None if document.get("error"):
                detail = document["error"]
                status = count(detail.get("statusCode")) if isinstance(detail, dict) else None
                raise errors.reported(self.model.upstream, detail, status)

    def _seal_reasoning(self) -> None:
        if self._is_reasoning:
            self._is_reasoning = False
            self.emit(ReasoningEnded(self.replay({"type": "reasoning"})))

    def _end(self, document: JsonObject) -> None:
        self._seal_reasoning()
        total = document.get("totalUsage") or {}
        details = total.get("inputTokenDetails") or {}
        self.usage.input_tokens = count(total.get("inputTokens"))
        self.usage.output_tokens = count(total.get("outputTokens"))
        self.usage.cache_read_tokens = count(details.get("cacheReadTokens")) or 0
        self.usage.cache_write_tokens = count(details.get("cacheWriteTokens")) or 0
        if document.get("finishReason") == "error":
            raise errors.reported(self.model.upstream, document.get("rawFinishReason"))
        self.reason, self.is_over = REASONS.get(document.get("finishReason") or "", "stop"), True
