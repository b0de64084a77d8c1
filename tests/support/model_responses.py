"""The scripted model's Responses format, strict where OpenAI is."""

from tests.support.model_wires import (
    LEGAL_NAME,
    ChatCompletions,
    check_tools,
    halves,
    is_object,
    require,
    signature,
)


class Responses:
    HISTORY = "input"
    FIELDS = frozenset(
        "model input instructions tools tool_choice parallel_tool_calls stream store include reasoning text "  # noqa: SIM905
        "max_output_tokens temperature top_p safety_identifier prompt_cache_key".split()
    )
    error = staticmethod(ChatCompletions.error)

    def __init__(self, body, issuer=""):
        self.body, self.issuer = body, issuer
        self.items = []

    def check(self):
        body = self.body
        for field in body:
            require(field in self.FIELDS, f"Unknown parameter: '{field}'")
        # OpenAI takes these two, and then stores the chat, or makes optional arguments required.
        require(body.get("store") is False, "store must be false")
        require(all(tool["strict"] is False for tool in body.get("tools", [])), "strict must be false")
        check_tools([(tool["name"], tool["parameters"]) for tool in body.get("tools", [])])
        called, answered = [], []
        for item, following in zip(body["input"], [*body["input"][1:], {}], strict=True):
            require(item["type"] == "reasoning" or "id" not in item, "Item not found: store is false")
            match item["type"]:
                case "message":
                    self.check_message(item)
                case "reasoning":
                    self.check_reasoning(item, following)
                case "function_call":
                    require(0 < len(item["call_id"]) <= 64, "A call_id has 1 to 64 characters")
                    require(item["call_id"] not in called, "Duplicate call_id")
                    require(LEGAL_NAME.fullmatch(item["name"]), "Invalid function name")
                    require(is_object(item["arguments"]), "Arguments must be an object")
                    called.append(item["call_id"])
                case kind:
                    require(kind == "function_call_output", f"Invalid item type {kind}")
                    require(item["call_id"] in called, "No tool call found for function call output")
                    self.check_content(item["output"], ("input_text", "input_image"))
                    answered.append(item["call_id"])
        require(sorted(called) == sorted(answered), "No tool output found for function call")

    def check_message(self, item):
        is_answer = item["role"] == "assistant"
        require(is_answer or "phase" not in item, "Only the assistant's messages have a phase")
        require(item["content"], "A message needs content")
        self.check_content(item["content"], ("output_text",) if is_answer else ("input_text", "input_image"))

    @staticmethod
    def check_content(content, kinds):
        for piece in [] if isinstance(content, str) else content:
            require(piece["type"] in kinds, f"Invalid value: '{piece['type']}'")

    def check_reasoning(self, item, following):
        require(item.get("encrypted_content"), f"Item with id '{item['id']}' not found: store is false")
        require(
            item["encrypted_content"] == self.encrypted(item),
            f"The encrypted content for item {item['id']} could not be verified.",
        )
        leads_on = (
            following.get("type") in ("function_call", "reasoning") or following.get("role") == "assistant"
        )
        require(leads_on, "Item of type 'reasoning' was provided without its required following item")

    def encrypted(self, item):
        return signature("".join(piece["text"] for piece in item["summary"]), self.issuer)

    def event(self, kind, **fields):
        return {"type": f"response.{kind}", "output_index": len(self.items) - 1, **fields}

    def close_item(self, phase):
        if not self.items:
            return []
        item = self.items[-1]
        if item["type"] == "message":
            item["phase"] = phase
        if item["type"] == "reasoning" and "reasoning.encrypted_content" in self.body.get("include", ()):
            item["encrypted_content"] = self.encrypted(item)
        return [self.event("output_item.done", item=dict(item))]

    def open_item(self, kind, **fields):
        frames = self.close_item("commentary")
        self.items.append({"type": kind, "id": f"{kind}_{len(self.items)}", **fields})
        return [*frames, self.event("output_item.added", item={"type": kind, "id": self.items[-1]["id"]})]

    def begin(self):
        return [
            {"type": "response.created", "response": {"status": "in_progress", "error": None, "output": []}}
        ]

    def say(self, text, thinking):
        kind, field, piece = (
            ("reasoning", "summary", "summary_text") if thinking else ("message", "content", "output_text")
        )
        continues = self.items and self.items[-1]["type"] == kind
        frames = [] if continues else self.open_item(kind, **{field: [{"type": piece, "text": ""}]})
        self.items[-1][field][0]["text"] += text
        return [*frames, self.event(f"{'reasoning_' * thinking}{piece}.delta", delta=text)]

    def call(self, id, name, arguments):
        frames = self.open_item("function_call", call_id=id, name=name, arguments=arguments)
        return frames + [
            self.event("function_call_arguments.delta", delta=half) for half in halves(arguments)
        ]

    def end(self):
        return [*self.close_item("final_answer"), {"type": "response.completed", "response": self.whole()}]

    def whole(self):
        usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
        return {
            "object": "response",
            "status": "completed",
            "error": None,
            "output": self.items,
            "usage": usage,
        }
