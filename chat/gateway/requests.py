"""A Chat Completions request, checked only as far as the gateway itself relies on it."""

from chat.gateway import fields
from chat.gateway.translation import translate
from chat.providers.types import Prompt
from switchboard.core.jsonio import JsonObject


class ChatRequest:
    kind = "openai"

    def __init__(self, body: JsonObject, *, is_long: bool = False) -> None:
        self.body, self.is_long = body, is_long
        fields.model_id(body)
        fields.messages(body)
        fields.optional(body, "stream", bool)
        fields.optional(body, "stream_options", dict)

    @property
    def wants_usage(self) -> bool:
        return bool((self.body.get("stream_options") or {}).get("include_usage"))

    def as_prompt(self) -> Prompt:
        return translate(self.body)
