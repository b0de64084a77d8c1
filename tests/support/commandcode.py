"""A stand-in for Command Code, strict where its clients show the vendor to be."""

import json
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.model import ScriptedModel
from tests.support.model_responses import Responses
from tests.support.model_wires import LEGAL_NAME, ChatCompletions, Messages, Refusal, check_tools, require


class Completions(ChatCompletions):
    def check(self):
        super().check()
        require(not self.body["model"].startswith("claude-"), "Claude models are served at /messages")
        require("max_completion_tokens" not in self.body, "Use max_tokens")
        if self.body["model"].startswith("deepseek/") and self.body.get("tools"):
            for message in self.body["messages"]:
                require("tool_calls" not in message or "reasoning_content" in message, "Pass reasoning back")

    def say(self, text, thinking):
        return [self.chunk({"reasoning" if thinking else "content": text})]


class ClaudeOnly(Messages):
    def check(self):
        super().check()
        require(self.body["model"].startswith("claude-"), "Only Claude models are served here")


class Generate:
    HISTORY = "params"
    PARAMS = frozenset(
        ("model", "system", "messages", "tools", "max_tokens", "stream", "temperature", "reasoning_effort")
    )
    PARTS = {
        "user": ("text", "image"),
        "assistant": ("text", "reasoning", "tool-call"),
        "tool": ("tool-result",),
    }

    def __init__(self, body, issuer=""):
        self.body, self.finish_reason = body, "stop"
        # The scripted model looks for it there.
        body["stream"] = body.get("params", {}).get("stream")

    def check(self):
        params = self.body["params"]
        require({"config", "memory", "taste", "skills", "threadId"} <= self.body.keys(), "A field is missing")
        require(params.keys() <= self.PARAMS and params["max_tokens"] > 0, "Invalid params")
        check_tools([(tool["name"], tool["input_schema"]) for tool in params["tools"]])
        unanswered, seen = set(), set()
        for message in params["messages"]:
            require(message["role"] == "tool" or not unanswered, "A tool call has no result")
            require(message["content"], "A message needs content")
            for part in message["content"]:
                require(part["type"] in self.PARTS[message["role"]], f"Unexpected {part['type']}")
                if part["type"] == "tool-call":
                    require(
                        LEGAL_NAME.fullmatch(part["toolName"]) and isinstance(part["input"], dict), "Bad call"
                    )
                    require(part["toolCallId"] not in seen, "Duplicate tool call id")
                    unanswered.add(part["toolCallId"])
                    seen.add(part["toolCallId"])
                elif part["type"] == "tool-result":
                    require(part["toolCallId"] in unanswered, "A result answers no call")
                    require(part["output"]["type"] in ("text", "error-text"), "A result holds only text")
                    unanswered.remove(part["toolCallId"])
                elif part["type"] == "image":
                    require(part["image"].startswith(f"data:{part['mimeType']};"), "Invalid image")
        require(not unanswered, "A tool call has no result")

    @staticmethod
    def error(status, message):
        return {"type": "error", "error": {"message": message, "statusCode": status}}

    @staticmethod
    def line(kind, **fields):
        return json.dumps({"type": kind, **fields}, ensure_ascii=False).encode() + b"\n"

    def begin(self):
        return [self.line("start")]

    def say(self, text, thinking):
        return [self.line("reasoning-delta" if thinking else "text-delta", text=text)]

    def call(self, id, name, arguments):
        self.finish_reason = "tool-calls"
        try:
            arguments = json.loads(arguments or "{}")
        except ValueError:
            arguments = {}
        return [self.line("tool-call", toolCallId=id, toolName=name, input=arguments)]

    def end(self):
        usage = {"inputTokens": 10, "outputTokens": 5}
        return [self.line("finish", finishReason=self.finish_reason, totalUsage=usage)]


@dataclass
class Account:
    name: str = "tester"
    plan: str = "individual-max"
    status: str = "active"
    purchased: float = 0
    five_hours: dict = field(
        default_factory=lambda: {"used": 1.5, "cap": 10, "exceeded": False, "resetAt": 0}
    )
    # The status and body with which it refuses every answer and search.
    refusal: tuple | None = None


class CommandCode(ScriptedModel):
    WIRES = {
        "/provider/v1/chat/completions": Completions,
        "/provider/v1/messages": ClaudeOnly,
        "/provider/v1/responses": Responses,
        "/alpha/generate": Generate,
        "/alpha/web-search": None,
    }

    def __init__(self):
        super().__init__()
        self.accounts = {self.key: Account()}
        self.billing_is_down = False
        # The path and account of each POST that had a known key.
        self.posts = []

    def _check_key(self, request):
        given = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if given not in self.accounts:
            raise Refusal(f"Invalid key {given}", 401)
        return self.accounts[given]

    async def _answer(self, request):
        try:
            account = self._check_key(request)
        except Refusal as refusal:
            return web.json_response({"error": {"message": refusal.message}}, status=401)
        self.posts.append((request.path, account.name))
        if account.refusal:
            return web.json_response(account.refusal[1], status=account.refusal[0])
        if request.path != "/alpha/web-search":
            return await super()._answer(request)
        body = await request.json()
        if not (1 <= body["numResults"] <= 10 and "x-command-code-version" in request.headers):
            raise web.HTTPBadRequest
        hit = {"title": f"All about {body['query']}", "url": "https://example.com/found", "snippet": "Much."}
        return web.json_response({"results": [hit]})

    async def _get(self, request):
        if request.path == "/provider/v1/models":
            data = [{"id": model} if isinstance(model, str) else model for model in self.models]
            return web.json_response({"object": "list", "data": data})
        try:
            account = self._check_key(request)
        except Refusal as refusal:
            return web.json_response({"error": {"message": refusal.message}}, status=401)
        if not {"x-command-code-version", "x-cli-environment"} <= request.headers.keys():
            raise web.HTTPBadRequest
        if request.path == "/alpha/whoami":
            return web.json_response({"user": {"userName": account.name}, "org": {"id": "org 1"}})
        if self.billing_is_down or request.query.get("orgId") != "org 1":
            raise web.HTTPInternalServerError
        credits = {"monthlyCredits": 7.25, "purchasedCredits": account.purchased, "freeCredits": 0}
        pages = {
            "/alpha/billing/credits": {"credits": credits, "windowLimits": {"fiveHour": account.five_hours}},
            "/alpha/billing/subscriptions": {"data": {"planId": account.plan, "status": account.status}},
            "/alpha/usage/summary": {"totalCount": 12, "totalCost": 2.75, "totalTokensIn": 34_000},
        }
        return web.json_response(pages[request.path])
