"""Switchboard's own conversations, from an archive or downloaded alone. Anyone may have edited the file."""

from uuid import UUID, uuid5

from django.utils.translation import gettext as _

from chat.archive.records import (
    CONVERSATION_FORMAT,
    VERSION,
    ConversationRecord,
    MessageRecord,
    seal_of,
    without_trust,
)
from chat.importers.errors import Unreadable
from chat.models import UNFINISHED, Role, Status
from chat.parts import Attachment, Text, ToolCall
from chat.turn.answers import NOT_RUN, OUTCOME_UNKNOWN
from switchboard.core import jsonio
from switchboard.core.jsonio import JsonObject
from tools.protocol import OPEN_STATUSES, CallStatus

NAME = "Switchboard"


def recognises(source: JsonObject) -> bool:
    return source.get("format") == CONVERSATION_FORMAT


def check_version(source: JsonObject) -> None:
    if source.get("version") not in range(1, VERSION + 1):
        raise Unreadable(_("A newer Switchboard wrote it. Upgrade this server first."))


def read(source: JsonObject) -> ConversationRecord:
    check_version(source)
    record = ConversationRecord.model_validate(jsonio.clean(source))
    for message in record.messages:
        if message.seal != seal_of(message.parts, message.role):
            message.parts = [without_trust(part, message.role) for part in message.parts]
        if message.role == Role.USER:
            message.parts = [part for part in message.parts if isinstance(part, Text | Attachment)]
        _settle(message)
    return record


def _settle(message: MessageRecord) -> None:
    """A turn that was under way when the file was written does not go on here."""
    if message.status in UNFINISHED:
        message.status = Status.STOPPED
    if message.error is not None:
        message.error = {"code": "provider_error", "message": "", **message.error}
    for part in message.parts:
        if isinstance(part, ToolCall):
            part.id = _as_uuid(part.id, message.id)
            part.images = [url for url in part.images if url.startswith("data:image/")]
            if part.status in OPEN_STATUSES:
                part.settle(OUTCOME_UNKNOWN if part.status == CallStatus.RUNNING else NOT_RUN, is_error=True)


def _as_uuid(given: str, namespace: UUID) -> str:
    try:
        return str(UUID(given))
    except ValueError:
        return str(uuid5(namespace, given))
