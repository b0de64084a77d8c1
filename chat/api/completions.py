"""`ctx.chat.complete`: an extension asks a model, aside from any chat and metered to the user."""

from typing import Literal

from pydantic import BaseModel, Field

from chat import pipeline
from chat.api.shapes import MessageUsage
from chat.parts import Text
from chat.providers import catalog
from chat.providers.types import Entry, Prompt, TextDelta
from chat.turn.requests import ModelId
from extensions import registry
from switchboard.accounts.auth import Caller
from switchboard.accounts.endpoint import ApiEndpoint
from switchboard.core import db
from switchboard.core.jsonio import JsonObject


class Remark(BaseModel):
    role: Literal["user", "assistant"]
    content: str = Field(min_length=1)


class CompletionRequest(BaseModel):
    model: ModelId
    system: str = ""
    messages: list[Remark] = Field(min_length=1, max_length=1000)


class Completion(BaseModel):
    content: str
    usage: MessageUsage


class Complete(ApiEndpoint[CompletionRequest]):
    """Ask a model for an extension that has `chat:complete`. Nothing is stored but the usage."""

    route = "extensions/<str:id>/completions"
    request_shape = CompletionRequest
    responses = {200: Completion}

    async def respond(self, caller: Caller, request: CompletionRequest) -> JsonObject:
        running = await db.read(registry.running_named, caller.user_id, self.captured["id"])
        running.require("chat:complete")
        model = await catalog.resolve(caller.user_id, request.model)
        entries = [Entry(each.role, [Text(text=each.content)]) for each in request.messages]
        async with pipeline.generate(caller, model, Prompt(request.system, entries)) as generation:
            pieces = [event.text async for event in generation if isinstance(event, TextDelta)]
        usage = MessageUsage.model_validate(generation.usage, from_attributes=True)
        return Completion(content="".join(pieces), usage=usage).model_dump()
