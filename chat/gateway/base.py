"""What the gateway's routes share: who calls, how an answer is read, and OpenAI's shape of an error."""

import time
from collections.abc import Callable
from typing import Protocol

from chat import pipeline
from chat.gateway.errors import BadParameter
from chat.providers import catalog
from chat.providers.errors import ProviderError
from chat.providers.types import Batch, Usage, WireRequest
from chat.providers.upstream import Model
from switchboard.accounts.auth import Caller, authenticate
from switchboard.core import jsonio
from switchboard.core.endpoint import Endpoint
from switchboard.core.errors import SwitchboardError

ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
# While a tool call is being gathered nothing is sent, and proxies close a silent connection.
KEEP_ALIVE_SECONDS = 10


class Writer(Protocol):
    def add(self, batch: Batch) -> bytes | None:
        """A stream's writer returns what to send now."""


class GatewayEndpoint(Endpoint):
    async def caller(self) -> Caller:
        """Anthropic's older clients send their key in a header of its own."""
        headers = dict(self.scope["headers"])
        if b"authorization" in headers or b"x-api-key" not in headers:
            return await authenticate(self.scope)
        bearer = (b"authorization", b"Bearer " + headers[b"x-api-key"])
        return await authenticate({**self.scope, "headers": [bearer]})

    async def answer[W: Writer](
        self, caller: Caller, request: WireRequest, writer_for: Callable[[Model], W]
    ) -> tuple[W, Usage]:
        """A stream begins with the first output, so that an earlier failure has its HTTP status."""
        model = await catalog.resolve(caller.user_id, request.body["model"])
        is_streamed, last_sent = request.body.get("stream"), time.monotonic()
        writer = None
        async with pipeline.generate(caller, model, request) as generation:
            async for batch in generation.batches:
                frames = None
                if batch:
                    # Only now is it known which model answers.
                    writer = writer or writer_for(generation.model)
                    frames = writer.add(batch)
                if frames or (is_streamed and time.monotonic() - last_sent > KEEP_ALIVE_SECONDS):
                    await self.stream(frames or b": waiting\n\n")
                    last_sent = time.monotonic()
        return writer or writer_for(generation.model), generation.usage

    def error_body(self, error: SwitchboardError) -> jsonio.JsonObject:
        kind = ERROR_TYPES.get(
            error.status, "invalid_request_error" if error.status < 500 else "server_error"
        )
        param = error.param if isinstance(error, BadParameter) else None
        return {"error": {**error.body(), "type": kind, "param": param}}

    def error_frame(self, error: SwitchboardError) -> bytes:
        return f"data: {jsonio.dumps(self.error_body(error))}\n\n".encode()

    def error_headers(self, error: SwitchboardError) -> list[tuple[bytes, bytes]]:
        if isinstance(error, ProviderError) and error.retry_after:
            return [(b"retry-after", error.retry_after.encode())]
        return super().error_headers(error)
