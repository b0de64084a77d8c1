"""A Chat Completions request, checked only as far as the gateway itself relies on it."""

from chat.gateway.errors import BadParameter
from chat.gateway.translation import translate
from chat.providers.types import Prompt
from switchboard.core.jsonio import JsonObject


class ChatRequest:
    kind = "openai"

    def __init__(self, body: JsonObject) -> None:
        self.body = body
        if not isinstance(body.get("model"), str):
            raise BadParameter("model", "Name a model from GET /v1/models.")
        messages = body.get("messages")
        if not (isinstance(messages, list) and messages):
            raise BadParameter("messages", "Send a list of at least one message.")
        for index, message in enumerate(messages):
            if not (isinstance(message, dict) and isinstance(message.get("role"), str)):
                raise BadParameter(f"messages[{index}]", "A message is an object with a role.")
        if not isinstance(body.get("stream"), bool | None):
            raise BadParameter("stream", "This must be true or false.")
        if not isinstance(body.get("stream_options"), dict | None):
            raise BadParameter("stream_options", "This must be an object.")

    @property
    def wants_usage(self) -> bool:
        return bool((self.body.get("stream_options") or {}).get("include_usage"))

    def as_prompt(self) -> Prompt:
        return translate(self.body)
