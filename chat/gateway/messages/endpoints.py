"""The Anthropic-compatible routes."""

from functools import partial
from typing import Any

from chat.gateway.base import ERROR_TYPES, GatewayEndpoint
from chat.gateway.messages.replies import Stream, Whole, sse_frame
from chat.gateway.messages.request import MessagesRequest
from chat.providers import catalog, sizes
from chat.providers.errors import TooLong
from switchboard.core import bulk, jsonio
from switchboard.core.errors import SwitchboardError

ANTHROPIC_ERROR_TYPES = ERROR_TYPES | {
    402: "billing_error",
    404: "not_found_error",
    413: "request_too_large",
    503: "overloaded_error",
    504: "timeout_error",
}


class MessagesEndpoint(GatewayEndpoint):
    async def request_in(self, body: bytes) -> MessagesRequest:
        fields, is_long = await jsonio.read_object(body), len(body) > bulk.MANY_BYTES
        return await bulk.run(
            is_long, partial(MessagesRequest, fields, self.scope["headers"], is_long=is_long)
        )

    def error_body(self, error: SwitchboardError) -> jsonio.JsonObject:
        other = "invalid_request_error" if error.status < 500 else "api_error"
        # Anthropic has no code for this. Its clients shorten their history on these words.
        message = f"prompt is too long: {error.message}" if isinstance(error, TooLong) else error.message
        kind = ANTHROPIC_ERROR_TYPES.get(error.status, other)
        return {"type": "error", "error": {**error.body(), "type": kind, "message": message}}

    def error_frame(self, error: SwitchboardError) -> bytes:
        return sse_frame(self.error_body(error))


class Messages(MessagesEndpoint):
    async def handle(self, body: bytes) -> Any:
        caller = await self.caller()
        request = await self.request_in(body)
        if not request.body.get("stream"):
            whole, usage = await self.answer(
                caller, request, partial(Whole, wants_thinking=request.wants_thinking)
            )
            return whole.as_json(usage)
        stream, usage = await self.answer(
            caller, request, partial(Stream, wants_thinking=request.wants_thinking)
        )
        await self.stream(stream.ending(usage))
        return None


class CountTokens(MessagesEndpoint):
    """An estimate, for which nothing leaves this server."""

    async def handle(self, body: bytes) -> Any:
        caller = await self.caller()
        request = await self.request_in(body)
        await catalog.resolve(caller.user_id, request.body["model"])
        size = await bulk.run(request.is_long, sizes.size_of, request)
        return {"input_tokens": size.likely_tokens}
