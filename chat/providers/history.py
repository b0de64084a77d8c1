"""Makes stored history acceptable to whichever provider is asked next."""

import hashlib
import re
from contextlib import suppress

from chat.parts import Replay, ToolCall
from chat.providers.upstream import Model
from switchboard.core import jsonio
from switchboard.core.errors import InvalidJson


class CallIds:
    """Gives each call of one request a legal, unique id, and the same one next time, so caches still hit."""

    def __init__(self, model: Model) -> None:
        self._is_legal = re.compile(model.upstream.preset.call_id_pattern).fullmatch
        self._taken: set[str] = set()

    def of(self, call: ToolCall) -> str:
        chosen = call.wire_id
        while chosen in self._taken or not self._is_legal(chosen):
            # Nine letters and digits suit the strictest provider.
            chosen = hashlib.sha256(f"{len(self._taken)}:{chosen}".encode()).hexdigest()[:9]
        self._taken.add(chosen)
        return chosen


def legal_name(call: ToolCall) -> str:
    """A model can make up any name, and providers then refuse their own history."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call.name[:64]) or "unnamed"


def arguments_of(call: ToolCall) -> jsonio.JsonObject:
    """Empty or broken arguments go back as none. The call's result says what was wrong with them."""
    with suppress(InvalidJson):
        return jsonio.parse_object(call.arguments)
    return {}


def result_without_images(call: ToolCall) -> str:
    if not call.images:
        return call.result or ""
    note = f"[The tool gave {len(call.images)} image(s), which the user can see and you cannot.]"
    return f"{call.result}\n\n{note}" if call.result else note


def issued_by(model: Model, replay: Replay | None) -> jsonio.JsonObject:
    return replay["data"] if replay and replay["issuer"] == model.issuer else {}
