"""The OpenAI-compatible routes."""

import time
from typing import Any

from chat import pipeline
from chat.gateway.errors import BadParameter
from chat.gateway.replies import Chunks, Completion
from chat.gateway.requests import ChatRequest
from chat.providers import catalog
from chat.providers.errors import ModelNotFound, ProviderError
from switchboard.accounts.auth import authenticate
from switchboard.core import db, jsonio
from switchboard.core.endpoint import Endpoint
from switchboard.core.errors import NotFound, SwitchboardError

ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
# While a tool call is being gathered nothing is sent, and proxies close a silent connection.
KEEP_ALIVE_SECONDS = 10


class GatewayEndpoint(Endpoint):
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


class ChatCompletions(GatewayEndpoint):
    async def handle(self, body: bytes) -> Any:
        caller = await authenticate(self.scope)
        request = ChatRequest(jsonio.parse_object(body))
        model = await catalog.resolve(caller.user_id, request.body["model"])
        if not request.body.get("stream"):
            async with pipeline.generate(caller, model, request) as generation:
                completion = Completion(generation.model.id)
                async for batch in generation.batches:
                    completion.add(batch)
            return completion.as_json(generation.usage)

        last_sent = time.monotonic()
        async with pipeline.generate(caller, model, request) as generation:
            chunks = Chunks(generation.model.id)
            # The stream begins with the first output, so that an earlier failure has its HTTP status.
            async for batch in generation.batches:
                if (frames := chunks.of(batch)) or time.monotonic() - last_sent > KEEP_ALIVE_SECONDS:
                    await self.stream(frames or b": waiting\n\n")
                    last_sent = time.monotonic()
        await self.stream(chunks.ending(generation.usage if request.wants_usage else None))
        return None


class Models(GatewayEndpoint):
    methods = ("GET",)

    async def handle(self, body: bytes) -> Any:
        caller = await authenticate(self.scope)
        models = {
            model["id"]: {"object": "model", "created": 0, "owned_by": model["provider"], **model}
            for model in await db.read(catalog.list_models, caller.user_id)
        }
        if (model_id := self.scope["url_route"]["kwargs"].get("model_id")) is None:
            return {"object": "list", "data": list(models.values())}
        if model_id not in models:
            raise ModelNotFound(model_id)
        return models[model_id]


class NoSuchRoute(GatewayEndpoint):
    methods = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")

    async def handle(self, body: bytes) -> Any:
        raise NotFound("route. The gateway serves GET /v1/models and POST /v1/chat/completions")
