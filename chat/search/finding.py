"""Finds a user's messages and titles: titles first, then the newest messages."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby, islice
from typing import Literal
from uuid import UUID

from django.db.models.expressions import RawSQL
from pydantic import BaseModel

from chat.models import Conversation, Message, Role, SearchEntry, SearchVolume
from chat.search.engines import engine
from chat.search.indexer import TITLES, labelled, searchable_text
from chat.search.snippets import Span, snippet_of
from chat.search.text import Query

# Volumes are asked in growing groups: a common word ends with the first, and a rare one takes few queries.
LARGEST_GROUP = 16
# Words with fewer hits than this in a group count as rare.
RARE = 50


class Hit(BaseModel):
    type: Literal["message", "conversation"]
    id: UUID
    conversation_id: UUID
    title: str
    is_archived: bool
    role: Role | None
    snippet: str
    highlights: list[Span]
    created_at: datetime


@dataclass(frozen=True, slots=True)
class Position:
    group: int = 0
    offset: int = 0


@dataclass(frozen=True, slots=True)
class _Found:
    position: Position
    source_id: UUID
    conversation_id: UUID
    is_title: bool


def search(user_id: UUID, typed: str, start: Position, limit: int) -> tuple[list[Hit], Position | None]:
    """A page of hits, and where the next one starts."""
    query = Query.parse(typed)
    if not query.needles:
        return [], None
    found = _find(user_id, query, start, limit + 1)
    return list(_hits(user_id, query, found[:limit])), found[limit].position if len(found) > limit else None


def _groups(user_id: UUID) -> Iterator[list[int]]:
    volumes = SearchVolume.objects.filter(user_id=user_id).order_by("-period", "-pk")
    for _, alike in groupby(volumes.values_list("pk", "period"), lambda volume: volume[1] == TITLES):
        size = 1
        while group := [pk for pk, _ in islice(alike, size)]:
            yield group
            size = min(size * 2, LARGEST_GROUP)


def _find(user_id: UUID, query: Query, start: Position, count: int) -> list[_Found]:
    deleted = Conversation.with_deleted.filter(deleted_at__isnull=False).values("pk")
    entries = SearchEntry.objects.exclude(conversation_id__in=deleted).order_by(
        "-is_title", "-created_at", "-pk"
    )
    for substring in query.substrings:
        entries = entries.filter(folded_text__contains=substring)
    rows = entries.values_list("source_id", "conversation_id", "is_title")
    found: list[_Found] = []
    for group, all_volumes in islice(enumerate(_groups(user_id)), start.group, None):
        if not (volumes := _worth_asking(query, all_volumes)):
            continue
        first = start.offset if group == start.group else 0
        page = rows.filter(pk__in=RawSQL(*engine.matching(query, volumes)))[
            first : first + count - len(found)
        ]
        found += [_Found(Position(group, offset), *row) for offset, row in enumerate(page, first)]
        if len(found) == count:
            break
    return found


def _worth_asking(query: Query, volumes: list[int]) -> list[int]:
    """Both engines read all that a prefix matches, even beside a rare word. So that word goes first."""
    # Length stands in for rarity.
    if not query.prefixes or all(len(term) < len(query.prefixes[-1]) for term in query.terms):
        return volumes
    ids, values = engine.matching(replace(query, prefixes=[]), volumes)
    some = SearchEntry.objects.filter(pk__in=RawSQL(f"{ids} LIMIT {RARE}", values))
    with_hits = list(some.values_list("volume_id", flat=True))
    return sorted(set(with_hits)) if len(with_hits) < RARE else volumes


def _hits(user_id: UUID, query: Query, found: list[_Found]) -> Iterator[Hit]:
    """All that is shown comes from the rows themselves, so an index that lags can reveal nothing."""
    chats = Conversation.objects.only("user", "title", "tags", "is_archived", "updated_at").in_bulk(
        {each.conversation_id for each in found}
    )
    messages = Message.objects.only("conversation", "role", "parts", "created_at").in_bulk(
        [each.source_id for each in found if not each.is_title]
    )
    for each in found:
        chat, message = (
            chats.get(each.conversation_id),
            None if each.is_title else messages.get(each.source_id),
        )
        if not chat or chat.user_id != user_id:
            continue
        if not each.is_title and not (message and message.conversation_id == chat.pk):
            continue
        text = searchable_text(message.parts) if message else labelled(chat.title, chat.tags)
        snippet, highlights = snippet_of(text, query)
        if highlights:
            yield Hit(
                type="message" if message else "conversation",
                id=each.source_id,
                conversation_id=chat.pk,
                title=chat.title,
                is_archived=chat.is_archived,
                role=Role(message.role) if message else None,
                snippet=snippet,
                highlights=highlights,
                created_at=message.created_at if message else chat.updated_at,
            )
