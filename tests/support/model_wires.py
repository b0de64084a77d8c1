"""The scripted model's Chat Completions and Messages formats, strict where their vendors are."""

import hashlib
import json
import re

LEGAL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class Refusal(Exception):
    def __init__(self, message, status=400):
        self.message, self.status = message, status


def require(condition, message):
    if not condition:
        raise Refusal(message)


def check_tool(name, schema):
    require(LEGAL_NAME.fullmatch(name), f"Invalid tool name {name!r}")
    require(schema.get("type") == "object", f"The schema of {name} must have type 'object'")
    for keyword in ("anyOf", "oneOf", "allOf", "$ref", "enum", "not"):
        require(keyword not in schema, f"The schema of {name} has {keyword} at the top level")


def check_tools(tools):
    for name, schema in tools:
        check_tool(name, schema)
    require(len({name for name, _ in tools}) == len(tools), "Tool names must be unique")


def is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def signature(thinking, issuer=""):
    return hashlib.sha256((issuer + thinking).encode("utf-16", "surrogatepass")).hexdigest()


def kinds_in(message):
    return [piece["type"] for piece in message["content"] if isinstance(piece, dict)]


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


class ChatCompletions:
    HISTORY = "messages"
    USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}

    def __init__(self, body, issuer=""):
        self.body = body
        self.head = {"id": "chatcmpl-scripted", "created": 1, "model": body.get("model")}
        self.message = {"role": "assistant", "content": None}
        self.finish_reason = "stop"

    def check(self):
        body = self.body
        require(body.get("tools") != [], "tools: [] is too short")
        require(body.get("stream") or "stream_options" not in body, "stream_options needs stream")
        functions = [tool["function"] for tool in body.get("tools") or []]
        check_tools([(f["name"], f.get("parameters", {"type": "object"})) for f in functions])
        unanswered, seen = set(), set()
        for message in body["messages"]:
            if message["role"] == "tool":
                require(message["tool_call_id"] in unanswered, "A tool message answers no call")
                unanswered.remove(message["tool_call_id"])
                require("image_url" not in kinds_in(message), "Image URLs are only allowed for role 'user'")
                continue
            require(not unanswered, "Each tool call must be followed by a tool message")
            made = message.get("tool_calls") or []
            require(made or message.get("content") is not None, "A message needs content")
            for call in made:
                require(0 < len(call["id"]) <= 40, "A tool call id has 1 to 40 characters")
                require(call["id"] not in seen, "Duplicate tool call id")
                require(LEGAL_NAME.fullmatch(call["function"]["name"]), "Invalid function name")
                require(is_object(call["function"]["arguments"]), "Arguments must be an object")
                unanswered.add(call["id"])
                seen.add(call["id"])
        require(not unanswered, "Each tool call must be followed by a tool message")

    @staticmethod
    def error(status, message):
        return {"error": {"message": message, "type": "api_error", "param": None, "code": None}}

    def chunk(self, delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return {**self.head, "object": "chat.completion.chunk", "choices": [choice]}

    def begin(self):
        return [self.chunk({"role": "assistant", "content": ""})]

    def say(self, text, thinking):
        field = "reasoning_content" if thinking else "content"
        self.message[field] = (self.message.get(field) or "") + text
        return [self.chunk({field: text})]

    def call(self, id, name, arguments):
        self.finish_reason = "tool_calls"
        made = self.message.setdefault("tool_calls", [])
        call = {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
        fragments = [{**call, "function": {"name": name, "arguments": ""}}]
        fragments += [{"function": {"arguments": half}} for half in halves(arguments)]
        made.append(call)
        return [self.chunk({"tool_calls": [{"index": len(made) - 1, **f}]}) for f in fragments]

    def end(self):
        frames = [self.chunk({}, self.finish_reason)]
        if self.body.get("stream_options", {}).get("include_usage"):
            frames.append({**self.chunk({}), "choices": [], "usage": self.USAGE})
        return [*frames, "[DONE]"]

    def whole(self):
        choice = {"index": 0, "message": self.message, "finish_reason": self.finish_reason}
        return {**self.head, "object": "chat.completion", "choices": [choice], "usage": self.USAGE}


class Messages:
    HISTORY = "messages"
    FIELDS = frozenset(
        "model max_tokens messages system tools tool_choice stream thinking stop_sequences "  # noqa: SIM905
        "output_config metadata cache_control service_tier context_management".split()
    )

    def __init__(self, body, issuer=""):
        self.body, self.issuer = body, issuer
        self.blocks = []
        self.stop_reason = "end_turn"

    def check(self):
        body = self.body
        for field in body:
            require(field in self.FIELDS, f"{field}: Extra inputs are not permitted")
        require(isinstance(body.get("max_tokens"), int), "max_tokens: Field required")
        check_tools([(tool["name"], tool["input_schema"]) for tool in body.get("tools", [])])
        require(json.dumps(body).count('"cache_control"') <= 4, "At most 4 blocks may have cache_control")
        require(body["messages"][0]["role"] == "user", "The first message must be the user's")
        unanswered, seen = [], set()
        for message in body["messages"]:
            require(message["role"] in ("user", "assistant"), "Unexpected role")
            blocks = message["content"]
            require(blocks, "Messages must have non-empty content")
            if isinstance(blocks, str):
                blocks = [{"type": "text", "text": blocks}]
            answered = [block.get("tool_use_id", "") for block in blocks[: len(unanswered)]]
            require(sorted(answered) == sorted(unanswered), "tool_use without tool_result")
            for block in blocks[len(unanswered) :]:
                self.check_block(block, seen)
            unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]
        require(not unanswered, "tool_use without tool_result")

    def check_block(self, block, seen):
        match block["type"]:
            case "text":
                require(block["text"].strip(), "Text blocks must contain non-whitespace text")
            case "thinking":
                require(block["signature"] == signature(block["thinking"], self.issuer), "Invalid signature")
            case "tool_use":
                require(re.fullmatch(r"[A-Za-z0-9_-]+", block["id"]), "Invalid tool_use id")
                require(block["id"] not in seen, "tool_use ids must be unique")
                require(LEGAL_NAME.fullmatch(block["name"]), "Invalid tool_use name")
                require(isinstance(block["input"], dict), "tool_use input must be an object")
                seen.add(block["id"])
            case kind:
                require(kind in ("image", "document", "redacted_thinking"), f"Unexpected {kind} block")

    @staticmethod
    def error(status, message):
        kinds = {400: "invalid_request", 401: "authentication", 429: "rate_limit", 529: "overloaded"}
        kind = f"{kinds.get(status, 'api')}_error"
        return {"type": "error", "error": {"type": kind, "message": message}}

    def event(self, kind, **fields):
        return {"type": f"content_block_{kind}", "index": len(self.blocks) - 1, **fields}

    def close_block(self):
        if not self.blocks:
            return []
        frames = []
        if (block := self.blocks[-1])["type"] == "thinking":
            block["signature"] = signature(block["thinking"], self.issuer)
            delta = {"type": "signature_delta", "signature": block["signature"]}
            frames.append(self.event("delta", delta=delta))
        return [*frames, self.event("stop")]

    def open_block(self, block):
        frames = self.close_block()
        self.blocks.append(dict(block))
        return [*frames, self.event("start", content_block=block)]

    def begin(self):
        usage = {"input_tokens": 10, "output_tokens": 1}
        message = {**self.whole(), "content": [], "stop_reason": None, "usage": usage}
        return [{"type": "message_start", "message": message}, {"type": "ping"}]

    def say(self, text, thinking):
        kind = "thinking" if thinking else "text"
        continues = self.blocks and self.blocks[-1]["type"] == kind
        frames = [] if continues else self.open_block({"type": kind, kind: ""})
        self.blocks[-1][kind] += text
        return [*frames, self.event("delta", delta={"type": f"{kind}_delta", kind: text})]

    def call(self, id, name, arguments):
        self.stop_reason = "tool_use"
        frames = self.open_block({"type": "tool_use", "id": id, "name": name, "input": {}})
        if is_object(arguments):
            self.blocks[-1]["input"] = json.loads(arguments)
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves(arguments)]
        return frames + [self.event("delta", delta=delta) for delta in deltas]

    def end(self):
        delta = {"stop_reason": self.stop_reason, "stop_sequence": None}
        ending = {"type": "message_delta", "delta": delta, "usage": {"output_tokens": 5}}
        return [*self.close_block(), ending, {"type": "message_stop"}]

    def whole(self):
        return {
            "id": "msg_scripted",
            "type": "message",
            "role": "assistant",
            "model": self.body.get("model"),
            "content": self.blocks,
            "stop_reason": self.stop_reason,
            "usage": {"input_tokens": 10, "output_tokens": 5},
        }
