"""Turns another product's nodes into a tree of our messages that any provider accepts as history.

A chat's model and sampling parameters stay behind: the model that goes on with it may refuse them.
"""

import base64
import hashlib
import mimetypes
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from chat.archive.records import ConversationRecord, FileRecord, MessageRecord
from chat.importers.errors import Broken
from chat.importers.values import text
from chat.models import Role, Status
from chat.parts import Attachment, Part, Reasoning, Text, ToolCall
from tools.protocol import CallStatus, Source

# An answer that forks halfway is copied into each version, which a crafted file could make quadratic.
MAX_COPIES = 20

ROLES = {"user": Role.USER, "human": Role.USER, "assistant": Role.ASSISTANT}
UNSHOWN_ROLES = ("", "system", "developer", "tool", "function", "critic")


@dataclass(slots=True, kw_only=True)
class Result:
    """What a tool answered, where a format keeps that apart from the call."""

    text: str
    call_id: str = ""
    name: str = ""
    is_error: bool = False
    sources: list[Source] = field(default_factory=list)


Piece = Part | Result


@dataclass(slots=True, kw_only=True)
class Node:
    """One without a role or anything to show is left out, and its children go to its parent."""

    key: str
    parent: str
    role: Role | None = None
    pieces: list[Piece] = field(default_factory=list)
    created_at: datetime | None = None
    model: str = ""
    status: Status = Status.COMPLETE
    error: str = ""
    finish_reason: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None


def role_of(named: object) -> Role | None:
    """None for a message that nobody saw. Leaving out any other would lose it unnoticed."""
    name = text(named).strip().lower()
    if name in ROLES or name in UNSHOWN_ROLES:
        return ROLES.get(name)
    raise Broken(_("A message of it has the unknown role %(role)r.") % {"role": name[:50]})


def tool_call(name: str, arguments: str, call_id: str = "") -> ToolCall:
    return ToolCall(
        id="",
        wire_id=call_id,
        name=name or "tool",
        arguments=arguments,
        status=CallStatus.DONE,
        location="imported",
        is_imported=True,
    )


class Tree:
    """Ids come from the source's own, so a later export of the same chat gives the same ones."""

    def __init__(self, product: str, key: str) -> None:
        self._product, self._key = product, key
        self._nodes: dict[str, Node] = {}
        self._files: dict[UUID, FileRecord] = {}
        self._prefix = self._id_of("conversation").bytes[6:12]

    def add(self, node: Node) -> None:
        node.pieces = [each for each in node.pieces if not _is_blank(each)]
        if node.key in self._nodes:
            node.key = f"{node.key}#{len(self._nodes)}"
        self._nodes[node.key] = node

    def attach(
        self, key: str, name: str, *, path: str | None = None, content: str | None = None
    ) -> Attachment:
        """The part gets its type and size when the file is stored."""
        file = FileRecord(id=self._id_of(f"file {key}"), name=name or _("file"), path=path, content=content)
        self._files[file.id] = file
        return Attachment(id=str(file.id), name=file.name, media_type="", size=0)

    def attach_text(self, key: str, name: str, extracted: str) -> Attachment:
        """The text that the other product had extracted from a file."""
        name = name if name.lower().endswith(".txt") else f"{name or _('file')}.txt"
        return self.attach(key, name, content=base64.b64encode(extracted.encode()).decode())

    def attach_url(self, key: str, name: str, url: str) -> Attachment:
        """Only a data: URL brings its bytes. No address is ever fetched."""
        header, is_inline, content = url.partition(";base64,")
        if not (is_inline and header.startswith("data:")):
            return self.attach(key, name)
        suffix = mimetypes.guess_extension(header.removeprefix("data:")) or ""
        return self.attach(key, name or f"{_('image')}{suffix}", content=content)

    def record(
        self, *, title: str, leaf: str, created_at: datetime | None, updated_at: datetime | None, **more: Any
    ) -> ConversationRecord:
        times = [node.created_at for node in self._nodes.values() if node.created_at]
        created_at = created_at or min(times, default=updated_at or timezone.now())
        children, nearest = self._shown(created_at)
        messages = list(self._messages(children))
        return ConversationRecord(
            id=self._id_of("conversation"),
            title=" ".join((title.strip() or _first_words(messages)).split())[:200],
            leaf_id=self._leaf(children, nearest.get(leaf, "")),
            created_at=created_at,
            updated_at=updated_at or max(times, default=created_at),
            messages=messages,
            files=list(self._files.values()),
            **more,
        )

    def _id_of(self, what: str) -> UUID:
        digest = hashlib.sha256(f"{self._product}\0{self._key}\0{what}".encode()).digest()
        return UUID(bytes=digest[:16], version=4)

    def _message_id(self, key: str) -> UUID:
        # One chat's ids start alike, so that storing it touches few pages of the index.
        return UUID(bytes=self._prefix + self._id_of(f"message {key}").bytes[6:])

    def _shown(self, start: datetime) -> tuple[dict[str, list[Node]], dict[str, str]]:
        """The kept nodes by their kept parent, oldest first, and for each node the nearest kept one."""
        below = defaultdict(list)
        for node in self._nodes.values():
            below[node.parent if node.parent in self._nodes else ""].append(node)
        children: dict[str, list[Node]] = defaultdict(list)
        nearest = {}
        stack = [(node, "", start) for node in reversed(below[""])]
        while stack:
            node, kept, time = stack.pop()
            node.created_at = node.created_at or time
            if node.role and (node.pieces or node.error):
                children[kept].append(node)
                kept = node.key
            nearest[node.key] = kept
            stack += [(child, kept, node.created_at) for child in reversed(below.get(node.key, ()))]
        if len(nearest) < len(self._nodes):
            raise Broken(_("Some of its messages are each other's parents."))
        for siblings in children.values():
            siblings.sort(key=lambda node: node.created_at or start)
        return children, nearest

    def _messages(self, children: dict[str, list[Node]]) -> Iterator[MessageRecord]:
        """Parents first. A run of the assistant's nodes is one message, named after its last node."""
        stack: list[tuple[Node, UUID | None, tuple[Node, ...]]] = [
            (node, None, ()) for node in reversed(children[""])
        ]
        room = MAX_COPIES * len(self._nodes) + 1_000_000
        while stack:
            node, parent, run = stack.pop()
            if node.role == Role.ASSISTANT and not parent:
                yield (question := self._stand_in(node))
                parent = question.id
            run, following = (*run, node), children.get(node.key, [])
            if (room := room - len(run)) < 0:
                raise Broken(_("One of its answers has too many steps."))
            goes_on = [child.role == node.role == Role.ASSISTANT for child in following]
            own_id = self._message_id(node.key)
            if not (following and all(goes_on)):
                yield _message(own_id, parent, run)
            for child, is_same_answer in zip(reversed(following), reversed(goes_on), strict=True):
                stack.append((child, parent, run) if is_same_answer else (child, own_id, ()))

    def _stand_in(self, answer: Node) -> MessageRecord:
        """Providers want a chat to start with the user, and every answer here has a question."""
        note = Text(text="[The export has no question before this answer.]")
        question = Node(key="", parent="", role=Role.USER, pieces=[note], created_at=answer.created_at)
        return _message(self._message_id(f"{answer.key} question"), None, (question,))

    def _leaf(self, children: dict[str, list[Node]], key: str) -> UUID | None:
        """The end of the branch that was open, or else of the newest."""
        if not key:
            ends = [node for siblings in children.values() for node in siblings if not children.get(node.key)]
            if not ends:
                return None
            key = max(reversed(ends), key=lambda node: node.created_at or timezone.now()).key
        while following := children.get(key):
            key = following[-1].key
        return self._message_id(key)


def _is_blank(piece: Piece) -> bool:
    return isinstance(piece, Text | Reasoning) and not piece.text.strip()


def _first_words(messages: list[MessageRecord]) -> str:
    texts = (part.text for message in messages for part in message.parts if isinstance(part, Text))
    return next(texts, "").strip()[:60]


def _message(message_id: UUID, parent_id: UUID | None, run: tuple[Node, ...]) -> MessageRecord:
    first, last = run[0], run[-1]
    created_at = first.created_at or timezone.now()
    pieces = [piece for node in run for piece in node.pieces]
    if first.role == Role.USER:
        parts: list[Part] = [piece for piece in pieces if isinstance(piece, Text | Attachment)]
        return MessageRecord(
            id=message_id, parent_id=parent_id, role=first.role, parts=parts, created_at=created_at
        )
    return MessageRecord(
        id=message_id,
        parent_id=parent_id,
        role=Role.ASSISTANT,
        status=Status.FAILED if last.error else last.status,
        parts=_in_rounds(message_id, pieces),
        model=next((node.model for node in reversed(run) if node.model), ""),
        error={"code": "provider_error", "message": last.error} if last.error else None,
        finish_reason=last.finish_reason
        if last.finish_reason in ("stop", "length", "content_filter")
        else "",
        input_tokens=last.input_tokens,
        output_tokens=last.output_tokens,
        created_at=created_at,
    )


def _in_rounds(message_id: UUID, pieces: Iterable[Piece]) -> list[Part]:
    """Every call gets a result, and what follows a call starts a round, as a provider would have sent it."""
    parts: list[Part] = []
    waiting: list[ToolCall] = []
    round_number = 0
    for piece in pieces:
        follows_call = bool(parts) and isinstance(parts[-1], ToolCall)
        if not isinstance(piece, Result):
            round_number += follows_call and not (isinstance(piece, ToolCall) and waiting)
            parts.append(part := replace(piece, round=round_number))
            if isinstance(part, ToolCall):
                waiting.append(part)
            elif isinstance(part, Text):
                # No model here wrote it, so hooks must see it before it goes to one.
                part.is_edited = True
            continue
        call = next((each for each in reversed(waiting) if each.wire_id == piece.call_id), None)
        if call:
            waiting[:] = [each for each in waiting if each is not call]
        elif piece.text.strip():
            round_number += follows_call
            parts.append(call := replace(tool_call(piece.name, ""), round=round_number))
        else:
            continue
        call.result, call.is_error, call.sources = piece.text, piece.is_error, piece.sources
    for index, part in enumerate(parts):
        if isinstance(part, ToolCall):
            part.id = str(UUID(int=message_id.int ^ (index + 1)))
            if part.result is None:
                part.result = _("The export does not hold this call's result.")
    return parts
