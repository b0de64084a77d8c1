"""A Messages request, checked only as far as the gateway itself relies on it."""

import re
from collections.abc import Sequence

from django.utils.translation import gettext as _

from chat.gateway import fields
from chat.gateway.errors import BadParameter
from chat.gateway.messages.translation import translate
from chat.providers.types import Prompt
from switchboard.core.jsonio import JsonObject

# They travel in the body, under these names, until the adapter makes headers of them again.
HEADERS = ("anthropic-version", "anthropic-beta")
HEADER_VALUE = re.compile(r"[\w .,-]{0,4000}", re.ASCII)


class MessagesRequest:
    kind = "anthropic"

    def __init__(
        self, body: JsonObject, headers: Sequence[tuple[bytes, bytes]], *, is_long: bool = False
    ) -> None:
        self.body, self.is_long = body, is_long
        fields.model_id(body)
        fields.optional(body, "stream", bool)
        fields.optional(body, "thinking", dict)
        for index, message in enumerate(fields.messages(body)):
            if not isinstance(message.get("content"), str):
                path = f"messages[{index}]"
                for position, block in enumerate(fields.required(message, "content", list, path)):
                    fields.required(block, "type", str, f"{path}.content[{position}]")
        for name in HEADERS:
            body.pop(name, None)
            if value := ",".join(
                each.decode("latin-1") for header, each in headers if header == name.encode()
            ):
                if not HEADER_VALUE.fullmatch(value):
                    raise BadParameter(
                        name, _("This header holds names and dates, with commas between them.")
                    )
                body[name] = value

    @property
    def wants_thinking(self) -> bool:
        thinking = self.body.get("thinking") or {"type": "disabled"}
        return bool(thinking.get("type") != "disabled" and thinking.get("display") != "omitted")

    def as_prompt(self) -> Prompt:
        return translate({name: value for name, value in self.body.items() if name not in HEADERS})
