"""Matches the tool results in a client's history to the calls that they answer."""

from collections import deque
from collections.abc import Iterable

from django.utils.translation import gettext as _

from chat.gateway.errors import BadParameter
from chat.gateway.fields import required
from chat.parts import ToolCall
from switchboard.core.jsonio import JsonObject


class Unanswered:
    def __init__(self) -> None:
        # Some servers give every call the same id.
        self._calls: dict[str, deque[ToolCall]] = {}

    def add(self, parts: Iterable[object]) -> None:
        for part in parts:
            if isinstance(part, ToolCall):
                self._calls.setdefault(part.wire_id, deque()).append(part)

    def take(self, result: JsonObject, id_field: str, path: str) -> ToolCall:
        """The call that this result answers."""
        wire_id = required(result, id_field, str, path)
        if not (calls := self._calls.get(wire_id)):
            raise BadParameter(f"{path}.{id_field}", _("This answers no call of the message before it."))
        if len(calls) == 1:
            del self._calls[wire_id]
        return calls.popleft()

    def refuse_any(self) -> None:
        if self._calls:
            message = _("The tool call “{wire_id}” is not followed by its result.")
            raise BadParameter("messages", message.format(wire_id=next(iter(self._calls))))
