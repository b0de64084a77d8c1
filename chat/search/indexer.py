"""Brings the index up to date with the changes that triggers have noted, a short write at a time."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import F, Max
from django.db.models.functions import Length

from chat.models import Conversation, Message, SearchChange, SearchEntry, SearchVolume, Status
from chat.parts import Attachment, Part, visible_text
from chat.search.engines import engine
from chat.search.text import fold, tidy
from chat.triggers import ensure_trigger
from switchboard.core import db
from switchboard.core.background import BEAT_SECONDS, spawn

logger = logging.getLogger(__name__)

# A search may have to read all of a volume, so a long text counts as several entries.
VOLUME_SIZE, CHARACTERS_PER_ENTRY = 5000, 2000
# Later than any month, so that titles are found first.
TITLES = 999_999

# A batch holds up other writes, so it is kept to some tens of milliseconds.
BATCH_CHANGES, BATCH_CHARACTERS = 200, 120_000
# While changes come faster than this, as in an import, the indexer stands back, but not for ever.
RUSH_PER_BEAT, MOST_BEATS_PUT_OFF = 2000, 30

# Scrubbing rewrites the whole index. The first time is early, for a server that is often restarted.
FIRST_SCRUB_SECONDS, SCRUB_SECONDS = 3600, 86_400

# The changes after which a row reads differently in a search, by table and event.
WATCHED = {
    "chat_message": {
        "INSERT": "NEW.status <> 'streaming'",
        "UPDATE OF parts, status": "NEW.status <> 'streaming'",
        "DELETE": "TRUE",
    },
    "chat_conversation": {
        "INSERT": "NOT NEW.has_provisional_title",
        "UPDATE": "NEW.title <> OLD.title OR NEW.tags <> OLD.tags"
        " OR NEW.has_provisional_title <> OLD.has_provisional_title OR NEW.is_temporary <> OLD.is_temporary",
        "DELETE": "TRUE",
    },
}

Place = tuple[UUID, int]


def install_triggers(**_: Any) -> None:
    if "chat_searchterms" not in connection.introspection.table_names():
        return
    for table, events in WATCHED.items():
        for event, condition in events.items():
            row = "OLD" if event == "DELETE" else "NEW"
            note = f"INSERT INTO chat_searchchange (source_id) VALUES ({row}.id);"
            ensure_trigger(table, "search", event, note, condition)


def searchable_text(parts: Sequence[Part]) -> str:
    return " ".join([*(part.name for part in parts if isinstance(part, Attachment)), visible_text(parts)])


def labelled(title: str, tags: Sequence[str]) -> str:
    return " ".join([title, *(f"#{tag}" for tag in tags)])


def note_messages_of(conversation_id: UUID) -> None:
    """For a temporary chat that is kept after all, whose messages were passed over."""
    messages = Message.objects.filter(conversation=conversation_id).values_list("pk", flat=True)
    SearchChange.objects.bulk_create(SearchChange(source_id=pk) for pk in messages)


def note_everything() -> None:
    """For rows that came without their triggers, as from a backup."""
    with connection.cursor() as cursor:
        for table, order in (("chat_conversation", "updated_at"), ("chat_message", "created_at")):
            cursor.execute(
                f"INSERT INTO chat_searchchange (source_id) SELECT id FROM {table} ORDER BY {order}"
            )


def index_batch(*, newest_first: bool = False) -> bool:
    """Say whether changes remain. Call it in a transaction."""
    engine.lock()
    changes = SearchChange.objects.order_by("-pk" if newest_first else "pk")
    noted = list(changes.values_list("pk", "source_id")[:BATCH_CHANGES])
    sources = _as_many_as_fit(list(dict.fromkeys(source for _, source in noted)))
    _remove(sources)
    _add(
        [
            (place, entry)
            for place, entry in (*_messages(sources), *_titles(sources))
            if entry.folded_text.strip()
        ]
    )
    SearchChange.objects.filter(pk__in=[pk for pk, source in noted if source in sources]).delete()
    return changes.exists()


def _as_many_as_fit(sources: list[UUID]) -> set[UUID]:
    new = Message.objects.filter(pk__in=sources).values_list("pk", Length("parts"))
    old = SearchEntry.objects.filter(source_id__in=sources).values_list("source_id", Length("folded_text"))
    lengths = Counter(dict(new)) + Counter(dict(old))
    totals = accumulate(lengths[source] for source in sources)
    return set(sources[: max(1, sum(total <= BATCH_CHARACTERS for total in totals))])


def _messages(ids: Collection[UUID]) -> Iterator[tuple[Place, SearchEntry]]:
    settled = Message.objects.filter(pk__in=ids).exclude(status=Status.STREAMING)
    for pk, chat, user, time, parts in settled.values_list(
        "pk", "conversation", "conversation__user", "created_at", "parts"
    ).filter(conversation__is_temporary=False):
        text = fold(tidy(searchable_text(parts)))
        entry = SearchEntry(
            source_id=pk, conversation_id=chat, is_title=False, created_at=time, folded_text=text
        )
        yield (user, time.year * 100 + time.month), entry


def _titles(ids: Collection[UUID]) -> Iterator[tuple[Place, SearchEntry]]:
    for pk, user, time, title, is_provisional, tags in Conversation.with_deleted.filter(
        pk__in=ids, is_temporary=False
    ).values_list("pk", "user", "updated_at", "title", "has_provisional_title", "tags"):
        # First words would only repeat the hit in the first message.
        text = fold(tidy(labelled(title, tags))) if tags or not is_provisional else ""
        entry = SearchEntry(
            source_id=pk, conversation_id=pk, is_title=True, created_at=time, folded_text=text
        )
        yield (user, TITLES), entry


def _size(entry: SearchEntry) -> int:
    return 1 + len(entry.folded_text) // CHARACTERS_PER_ENTRY


def _remove(sources: Collection[UUID]) -> None:
    if not (entries := list(SearchEntry.objects.filter(source_id__in=sources))):
        return
    engine.remove(entries)
    SearchEntry.objects.filter(source_id__in=sources).delete()
    counts = Counter[int]()
    for entry in entries:
        counts[entry.volume_id] += _size(entry)
    for volume, count in counts.items():
        SearchVolume.objects.filter(pk=volume).update(size=F("size") - count)
    SearchVolume.objects.filter(pk__in=counts, size__lte=0).delete()


def _add(placed: list[tuple[Place, SearchEntry]]) -> None:
    by_place: defaultdict[Place, list[SearchEntry]] = defaultdict(list)
    for place, entry in placed:
        by_place[place].append(entry)
    with_room = SearchVolume.objects.filter(
        user_id__in={user for user, _ in by_place},
        period__in={period for _, period in by_place},
        size__lt=VOLUME_SIZE,
    )
    volumes = {(volume.user_id, volume.period): volume for volume in with_room.order_by("pk")}
    grown: defaultdict[int, list[int]] = defaultdict(list)
    for (user, period), entries in by_place.items():
        volume = volumes.get((user, period)) or SearchVolume.objects.create(user_id=user, period=period)
        grown[sum(map(_size, entries))].append(volume.pk)
        for entry in entries:
            entry.volume_id = volume.pk
    for count, ids in grown.items():
        SearchVolume.objects.filter(pk__in=ids).update(size=F("size") + count)
    engine.add(SearchEntry.objects.bulk_create(entry for _, entry in placed))


def _latest_change() -> int | None:
    latest: int | None = SearchChange.objects.aggregate(latest=Max("pk"))["latest"]
    return latest


async def keep_indexing() -> None:
    """A task of its own, since a backlog would hold up the beat."""
    seen, beats_put_off = 0, 0
    clock = asyncio.get_running_loop().time
    scrub_at = clock() + FIRST_SCRUB_SECONDS
    while True:
        await asyncio.sleep(BEAT_SECONDS)
        try:
            if clock() >= scrub_at:
                scrub_at = clock() + SCRUB_SECONDS
                spawn(scrub())
            if not (latest := await db.read(_latest_change)):
                continue
            is_rush, seen = latest - seen > RUSH_PER_BEAT, latest
            beats_put_off = (beats_put_off + 1) % MOST_BEATS_PUT_OFF if is_rush else 0
            if not beats_put_off:
                await _index_for(seconds=BEAT_SECONDS * 3)
        except db.DatabaseDown:
            continue
        except Exception:
            logger.exception("Indexing for search failed, and will be tried again")


async def _index_for(*, seconds: float) -> None:
    clock = asyncio.get_running_loop().time
    end = clock() + seconds
    while clock() < end:
        if not await db.write(index_batch):
            return
        # Leaves a gap for other processes, which poll for SQLite's lock.
        await asyncio.sleep(0.01)


async def scrub() -> None:
    """Leave no word of what has been deleted in the database's files."""
    is_first_step = True
    while await db.write(engine.scrub, is_first_step=is_first_step):
        is_first_step = False
        await asyncio.sleep(0.05)
    await db.read(engine.empty_log)
