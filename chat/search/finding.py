"""Finds a user's messages and titles: titles first, then the newest messages.

One request does a bounded amount of work. If that ends before its page is full, it says where to go on.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, islice
from typing import Literal, NamedTuple
from uuid import UUID

from django.db.models import BooleanField, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Length
from pydantic import BaseModel

from chat.models import Conversation, Message, Role, SearchEntry, SearchVolume
from chat.search.engines import engine
from chat.search.indexer import TITLES, VOLUME_SIZE, labelled, searchable_text
from chat.search.snippets import Span, snippet_of
from chat.search.text import Query

# No further volume is asked after this long. A history smaller than one volume is always searched whole.
SECONDS = 0.03
# Cutting a snippet reads the whole text.
CHARACTERS_PER_PAGE = 300_000
# Volumes are probed in groups, which grow while candidates are rare, so that a rare word takes few queries.
LARGEST_GROUP = 16
# A probe with fewer candidates than this has seen them all.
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


class Position(NamedTuple):
    """Where a page starts. It keeps its meaning while messages come and go."""

    period: int
    volume: int
    # 0 for the volume's newest.
    entry: int = 0


START = Position(TITLES + 1, 0)


@dataclass(frozen=True, slots=True)
class _Found:
    source_id: UUID
    conversation_id: UUID
    is_title: bool


def search(user_id: UUID, typed: str, start: Position, limit: int) -> tuple[list[Hit], Position | None]:
    """A page of hits, which may be short or empty, and where the next one starts."""
    query = Query.parse(typed)
    if not query.needles:
        return [], None
    found, rest = _find(user_id, query, start, limit)
    return list(_hits(user_id, query, found)), rest


def _find(user_id: UUID, query: Query, start: Position, limit: int) -> tuple[list[_Found], Position | None]:
    deadline, searched, characters = time.monotonic() + SECONDS, 0, 0
    found: list[_Found] = []
    checked = _checked(query)
    for period, volume, size, is_worth_asking in _probed(query, _volumes_from(user_id, start)):
        if is_worth_asking:
            entries = checked.filter(pk__in=RawSQL(*engine.matching(query, [volume])))
            if volume == start.volume:
                entries = entries.filter(_from_entry(start))
            rows = entries.values_list(
                "pk", Length("folded_text"), "source_id", "conversation_id", "is_title"
            )
            for entry, length, *source in rows[: limit + 1 - len(found)]:
                if len(found) == limit or characters > CHARACTERS_PER_PAGE:
                    return found, Position(period, volume, entry)
                found.append(_Found(*source))
                characters += length
        searched += size
        if searched >= VOLUME_SIZE and time.monotonic() > deadline:
            return found, Position(period, volume - 1)
    return found, None


def _checked(query: Query) -> QuerySet[SearchEntry]:
    """The entries that pass what terms cannot tell, the newest first."""
    deleted = Conversation.with_deleted.filter(deleted_at__isnull=False).values("pk")
    # As one piece, since Django would compile hundreds of conditions anew for each volume.
    holds_all = " AND ".join([engine.holds_substring] * len(query.substrings)) or "TRUE"
    entries = SearchEntry.objects.filter(RawSQL(holds_all, query.substrings, BooleanField()))
    return entries.exclude(conversation_id__in=deleted).order_by("-created_at", "-pk")


def _from_entry(start: Position) -> Q:
    """If that entry has gone, its volume starts again: a hit may come twice, but none is passed over."""
    if not (first := SearchEntry.objects.filter(pk=start.entry, volume_id=start.volume).first()):
        return Q()
    return Q(created_at__lt=first.created_at) | Q(created_at=first.created_at, pk__lte=first.pk)


def _volumes_from(user_id: UUID, start: Position) -> list[tuple[int, int, int]]:
    onward = Q(period__lt=start.period) | Q(period=start.period, pk__lte=start.volume)
    volumes = SearchVolume.objects.filter(onward, user_id=user_id).order_by("-period", "-pk")
    return list(volumes.values_list("period", "pk", "size"))


def _probed(query: Query, volumes: list[tuple[int, int, int]]) -> Iterator[tuple[int, int, int, bool]]:
    """Each volume, with whether it may hold a hit."""
    for _, alike in groupby(volumes, lambda volume: volume[0] == TITLES):
        count = 1
        while group := list(islice(alike, count)):
            seen = _volumes_with_candidates(query.probe, [pk for _, pk, _ in group]) if count > 1 else None
            yield from ((period, pk, size, seen is None or pk in seen) for period, pk, size in group)
            if count == 1 or seen is not None:
                count = min(count * 2, LARGEST_GROUP)


def _volumes_with_candidates(probe: Query, volumes: list[int]) -> list[int] | None:
    """None if there are too many candidates to tell."""
    some = SearchEntry.objects.filter(pk__in=RawSQL(*engine.matching(probe, volumes, RARE)))
    seen = list(some.values_list("volume_id", flat=True))
    return seen if len(seen) < RARE else None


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
