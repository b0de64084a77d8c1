"""Adds what is new in imported conversations, in transactions short enough for others to keep chatting."""

import logging
import time
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.db import DatabaseError, OperationalError, connection, transaction
from django.db.models import Max
from django.utils.translation import gettext as _

from chat import trash
from chat.archive.records import ConversationRecord, MessageRecord, columns_of
from chat.files.store import keep_files_of
from chat.importers.attachments import Attachments, FindMember, note_for
from chat.importers.errors import Broken
from chat.importers.ids import Ids, InnerIds
from chat.importers.insertion import Insertion
from chat.importers.report import Report
from chat.models import Conversation, File, Folder, Message
from chat.parts import Attachment, Part, Text, ToolCall

logger = logging.getLogger(__name__)

# What one transaction stores. A message weighs its characters, and as much again as a usual one has.
BATCH_WEIGHT = 800_000
MESSAGE_WEIGHT = 1000
# SQLite has no queue for its lock. The server polls for it, and so has to find it free often.
PAUSE_SHARE = 1

MESSAGE_COLUMNS = columns_of(MessageRecord)
# In the model's own order, since Django takes a row by position much faster than by name.
# All rows share these values, so a column whose default is a function must be set for each.
EMPTY_ROW = {column.attname: column.get_default() for column in Message._meta.concrete_fields}


@dataclass(slots=True)
class Slice:
    """Some messages of one conversation, of which the parents are stored or come earlier."""

    conversation: Conversation
    creates: bool
    # Where the export's active branch ends. The slice that brings that message moves the chat there.
    leaf_id: UUID | None
    messages: list[Message] = field(default_factory=list)
    # Stored ones that now get the files that an earlier export lacked.
    mended: list[Message] = field(default_factory=list)


class Writer:
    def __init__(self, user_id: UUID, report: Report) -> None:
        self._user_id, self._report = user_id, report
        own = Conversation.with_deleted.filter(user=user_id)
        self._ids = Ids(user_id, own.values_list("pk", flat=True).iterator())
        self.folders = Ids(user_id, Folder.objects.filter(user=user_id).values_list("pk", flat=True))
        # Personas get new ids as models.
        self.models: dict[str, str] = {}
        self._attachments = Attachments(user_id, report)
        self._batch: list[Slice] = []
        self._weight = 0
        self._resume_at = 0.0
        self._outcomes: dict[UUID, str] = {}
        # A long chat of an archive comes as several records, one after the other.
        self._known: tuple[UUID | None, set[UUID]] = None, set()

    def add(self, record: ConversationRecord, find: FindMember) -> None:
        conversation = self._conversation(record)
        inner = InnerIds(record.id, conversation.pk)
        exists, known = self._look_up(conversation.pk)
        if not exists and self._outcomes.get(conversation.pk) == "failed":
            return
        _check_order(record, inner, known)
        piece = Slice(conversation, not exists, inner.of_any(record.leaf_id))
        self._batch.append(piece)
        self._ids.add(conversation.pk)
        for source in record.messages:
            if (message_id := inner.of(source.id)) in known:
                piece.mended += self._mended(message_id, source, record, find)
                continue
            if self._weight > BATCH_WEIGHT:
                self.flush()
                if self._outcomes.get(conversation.pk) == "failed":
                    return
                self._batch.append(piece := Slice(conversation, False, piece.leaf_id))
            parts = [self._part(part, inner, record, find) for part in source.parts]
            piece.messages.append(self._message(conversation.pk, inner, source, parts))
            known.add(message_id)
            self._weight += MESSAGE_WEIGHT + sum(map(_length, parts))
        self._weight += MESSAGE_WEIGHT + len(record.system_prompt)
        if self._weight > BATCH_WEIGHT:
            self.flush()

    def flush(self) -> None:
        batch, self._batch, self._weight = self._batch, [], 0
        try:
            self._commit(batch)
        except OperationalError:
            raise
        except DatabaseError:
            for piece in batch:
                self._commit_alone(piece)
        finally:
            self._attachments.discard_unsaved()

    def discard(self) -> None:
        self._attachments.discard_unsaved()

    # Making rows

    def _conversation(self, record: ConversationRecord) -> Conversation:
        columns = {name: getattr(record, name) for name in columns_of(ConversationRecord)} | {
            "id": self._ids.of(record.id),
            "forked_from_id": record.forked_from_id and self._ids.of(record.forked_from_id),
            "folder_id": self.folders.stored(record.folder_id),
            "model": self.models.get(record.model, record.model),
            "leaf_id": None,
        }
        return Conversation(user_id=self._user_id, **columns)

    def _look_up(self, conversation_id: UUID) -> tuple[bool, set[UUID]]:
        """Whether the conversation is here, and the messages that it has."""
        exists, known = False, set[UUID]()
        if self._ids.stored(conversation_id):
            if any(piece.conversation.pk == conversation_id for piece in self._batch):
                self.flush()
            while (half_gone := trash.due().filter(pk=conversation_id)).exists():
                trash.erase_some(half_gone)
            exists = Conversation.with_deleted.filter(pk=conversation_id, user=self._user_id).exists()
        if exists and self._known[0] == conversation_id:
            return True, self._known[1]
        if exists:
            known = set(Message.objects.filter(conversation=conversation_id).values_list("pk", flat=True))
        self._known = conversation_id, known
        return exists, known

    def _message(
        self, conversation_id: UUID, inner: InnerIds, source: MessageRecord, parts: list[Part]
    ) -> Message:
        columns = EMPTY_ROW | {name: getattr(source, name) for name in MESSAGE_COLUMNS}
        for name in ("id", "parent_id", "comparison_id", "revises_id"):
            columns[name] = inner.of_any(columns[name])
        if persona := self.models.get(source.routing.get("persona", "")):
            columns["routing"] = {**source.routing, "persona": persona}
        columns.update(conversation_id=conversation_id, parts=parts)
        return Message(*columns.values())  # type: ignore[misc]

    def _part(self, part: Part, inner: InnerIds, record: ConversationRecord, find: FindMember) -> Part:
        if isinstance(part, ToolCall):
            return replace(part, id=str(inner.of(UUID(part.id))))
        if not isinstance(part, Attachment):
            return part
        if stored := self._stored(part, record, find):
            return stored
        self._report.missing_files += 1
        return note_for(part)

    def _stored(self, part: Attachment, record: ConversationRecord, find: FindMember) -> Attachment | None:
        listed = record.files_by_id.get(part.id)
        if not (file := listed and self._attachments.file_for(listed, find)):
            return None
        return replace(part, id=str(file.pk), name=file.name, media_type=file.media_type, size=file.size)

    def _mended(
        self, message_id: UUID, source: MessageRecord, record: ConversationRecord, find: FindMember
    ) -> list[Message]:
        """For someone who first brought conversations.json alone, and now the whole ZIP."""
        files = [part for part in source.parts if isinstance(part, Attachment)]
        if not (message := Message.objects.filter(pk=message_id).first() if files else None):
            return []
        before = list(message.parts)
        for index, (stored, part) in enumerate(zip(before, source.parts, strict=False)):
            if isinstance(part, Attachment) and isinstance(stored, Text) and not message.edited_at:
                message.parts[index] = self._stored(part, record, find) or stored
        return [message] if message.parts != before else []

    # Storing them

    def _commit_alone(self, piece: Slice) -> None:
        try:
            self._commit([piece])
        except OperationalError:
            raise
        except DatabaseError as error:
            logger.warning(
                "Conversation %s was not imported: %s", piece.conversation.pk, type(error).__name__
            )
            self._outcomes[piece.conversation.pk], self._known = "failed", (None, set())
            self._report.skip(piece.conversation.title, _("The database refused some of its messages."))

    def _commit(self, batch: list[Slice]) -> None:
        messages = [message for piece in batch for message in (*piece.messages, *piece.mended)]
        parts = (part for message in messages for part in message.parts)
        files = self._attachments.unsaved({UUID(part.id) for part in parts if isinstance(part, Attachment)})
        restored = set(_deleted_among(batch))
        if messages or restored or any(piece.creates for piece in batch):
            insertion = Insertion([message for piece in batch for message in piece.messages])
            time.sleep(max(0, self._resume_at - time.monotonic()))
            with transaction.atomic():
                began = time.monotonic()
                _store(batch, files, restored)
                insertion.run()
                keep_files_of(messages)
            if connection.vendor == "sqlite":
                self._resume_at = time.monotonic() + (time.monotonic() - began) * PAUSE_SHARE
        self._attachments.saved(files)
        for piece in batch:
            self._count(piece, is_back=piece.conversation.pk in restored)

    def _count(self, piece: Slice, *, is_back: bool) -> None:
        before = self._outcomes.get(piece.conversation.pk)
        now = (
            "added"
            if piece.creates or is_back
            else "extended"
            if piece.messages or piece.mended
            else "unchanged"
        )
        self._report.messages += len(piece.messages)
        if before is None or (before == "unchanged" and now != before):
            self._outcomes[piece.conversation.pk] = now
            self._report.added += now == "added"
            self._report.extended += now == "extended"
            self._report.unchanged += (now == "unchanged") - (before == "unchanged")


def _length(part: Part) -> int:
    if isinstance(part, ToolCall):
        return len(part.arguments) + len(part.result or "") + sum(map(len, part.images))
    return MESSAGE_WEIGHT if isinstance(part, Attachment) else len(part.text)


def _check_order(record: ConversationRecord, inner: InnerIds, known: set[UUID]) -> None:
    seen = set()
    for message in record.messages:
        if (parent := message.parent_id) and parent not in seen and inner.of(parent) not in known:
            raise Broken(_("A message of it follows one that the export does not hold."))
        seen.add(message.id)


def _deleted_among(batch: list[Slice]) -> list[UUID]:
    here = [piece.conversation.pk for piece in batch if not piece.creates]
    return list(
        Conversation.with_deleted.filter(pk__in=here).exclude(deleted_at=None).values_list("pk", flat=True)
    )


def _store(batch: list[Slice], files: list[File], restored: set[UUID]) -> None:
    if trash.restorable().filter(pk__in=restored).update(deleted_at=None) < len(restored):
        raise DatabaseError("It was erased meanwhile.")
    for piece in batch:
        if piece.creates:
            piece.conversation.leaf_id = _leaf_in(piece) or _last_in(piece)
        first = _extend(piece) if piece.messages and not piece.creates else 0
        for position, message in enumerate(piece.messages, first):
            message.position = position
    File.objects.bulk_create(files)
    Conversation.objects.bulk_create(piece.conversation for piece in batch if piece.creates)
    for message in (message for piece in batch for message in piece.mended):
        Message.objects.filter(pk=message.pk, revision=message.revision).update(parts=message.parts)


def _leaf_in(piece: Slice) -> UUID | None:
    return piece.leaf_id if any(message.pk == piece.leaf_id for message in piece.messages) else None


def _last_in(piece: Slice) -> UUID | None:
    return piece.messages[-1].pk if piece.messages else None


def _extend(piece: Slice) -> int:
    """Return the next position. The chat shows the export's branch, unless it went on here since."""
    row = Conversation.with_deleted.filter(pk=piece.conversation.pk)
    if not (stored := row.select_for_update().first()):
        raise DatabaseError("It was deleted meanwhile.")
    if piece.conversation.updated_at >= stored.updated_at or not stored.leaf_id:
        leaf_id = _leaf_in(piece) or stored.leaf_id or _last_in(piece)
        row.update(leaf_id=leaf_id, updated_at=max(piece.conversation.updated_at, stored.updated_at))
    last: int = stored.messages.aggregate(last=Max("position", default=-1))["last"]
    return last + 1
