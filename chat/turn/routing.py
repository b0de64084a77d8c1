"""Keeps on an answer how it was routed, and tells its user of each wait."""

from dataclasses import replace
from uuid import UUID

from chat.models import Message
from chat.models.personas import PERSONA_PREFIX
from chat.providers import catalog
from chat.providers.errors import ProviderError
from chat.providers.upstream import Model
from chat.providers.window import Fitted
from chat.turn.screenings import Screenings


async def model_for(user_id: UUID, answer: Message) -> Model:
    """For the next round: where a hook has routed the turn, and never a fallback that stood in."""
    if answer.model.startswith(PERSONA_PREFIX):
        persona_model = await catalog.resolve(user_id, answer.model)
        answer.model, answer.routing = persona_model.id, {"persona": answer.model}
        return persona_model
    model = await catalog.resolve(user_id, answer.routing.get("in_place_of") or answer.model)
    if persona_id := answer.routing.get("persona"):
        return replace(model, persona=(await catalog.resolve(user_id, persona_id)).persona)
    return model


class WatchedChat(Screenings):
    async def count_down(self, seconds: int, error: ProviderError) -> None:
        await self._draft.announce("chat.message.waiting", {"seconds": seconds, "error": error.body()})

    def sending(self, asked: Model, model: Model, fitted: Fitted) -> None:
        answer = self._draft.answer
        routing = {
            "persona": answer.routing.get("persona"),
            "in_place_of": asked.id if asked.id != model.id else None,
            "messages_left_out": fitted.messages_left_out,
            "results_left_out": fitted.results_left_out,
        }
        answer.model, answer.routing = model.id, {name: value for name, value in routing.items() if value}
