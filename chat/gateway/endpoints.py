"""The OpenAI-compatible routes."""

from typing import Any

from chat.gateway import embeddings
from chat.gateway.base import GatewayEndpoint
from chat.gateway.replies import Chunks, Completion
from chat.gateway.requests import ChatRequest
from chat.providers import catalog
from chat.providers.errors import ModelNotFound
from switchboard.core import bulk, db, jsonio
from switchboard.core.errors import NotFound


class ChatCompletions(GatewayEndpoint):
    async def handle(self, body: bytes) -> Any:
        caller = await self.caller()
        request = ChatRequest(await jsonio.read_object(body), is_long=len(body) > bulk.MANY_BYTES)
        if not request.body.get("stream"):
            completion, usage = await self.answer(caller, request, lambda model: Completion(model.id))
            return completion.as_json(usage)
        chunks, usage = await self.answer(caller, request, lambda model: Chunks(model.id))
        await self.stream(chunks.ending(usage if request.wants_usage else None))
        return None


class Embeddings(GatewayEndpoint):
    async def handle(self, body: bytes) -> Any:
        caller = await self.caller()
        await self.send_json_in_pieces(await embeddings.create(caller, await jsonio.read_object(body)))


class Models(GatewayEndpoint):
    """Each model, and the list, has the fields of both OpenAI's and Anthropic's."""

    methods = ("GET",)

    async def handle(self, body: bytes) -> Any:
        caller = await self.caller()
        listed = await db.read(lambda: catalog.list_models(caller.user_id, with_embeddings=True))
        models = {model["id"]: _for_both_clients(model) for model in listed}
        if (model_id := self.scope["url_route"]["kwargs"].get("model_id")) is None:
            return {"object": "list", "data": list(models.values()), "has_more": False}
        if model_id not in models:
            raise ModelNotFound(model_id)
        return models[model_id]


def _for_both_clients(model: jsonio.JsonObject) -> jsonio.JsonObject:
    as_openai = {"object": "model", "created": 0, "owned_by": model["provider"]}
    as_anthropic = {"type": "model", "created_at": "1970-01-01T00:00:00Z", "display_name": model["name"]}
    return {**as_openai, **as_anthropic, **model}


class NoSuchRoute(GatewayEndpoint):
    methods = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")

    async def handle(self, body: bytes) -> Any:
        raise NotFound(
            "route. The gateway serves /v1/models, /v1/chat/completions, /v1/messages and /v1/embeddings"
        )
