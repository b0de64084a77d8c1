"""An answer while it grows: in memory first, then on the bus, and now and then in the database."""

import asyncio
import time
from collections.abc import Callable
from typing import cast

from chat.models import Message, Status
from chat.parts import Part, Reasoning, Replay, Text, ToolCall, part_json
from chat.providers.types import Usage
from chat.turn import answers
from chat.turn.events import Announcer
from switchboard.core import db
from switchboard.core.errors import SwitchboardError
from switchboard.core.jsonio import JsonObject
from tools.models import Call
from tools.protocol import Progress


class _Save:
    """One write of the answer, and the other writes that share its transaction."""

    results: asyncio.Future[list[object]]

    def __init__(self) -> None:
        self.others: list[Callable[[], object]] = []


class Draft:
    def __init__(self, answer: Message, announcer: Announcer) -> None:
        self.answer = answer
        # The index of the text that was cut off. The model's next words join it, in the same round.
        self._cut_off = _unfinished_text(answer.parts)
        self.round = answer.parts[-1].round + (self._cut_off is None) if answer.parts else 0
        self.is_continuing = self._cut_off is not None
        self._has_usage = bool(answer.parts)
        self.is_unsaved = False
        self._announcer = announcer
        # The part that is streaming. Its pieces are joined when needed, since each join copies it all.
        self._open: Text | Reasoning | None = None
        self._pieces: list[str] = []
        self._index = self._length = 0
        self._opened_at = 0.0
        self._new_calls: list[Call] = []
        self._saving, self._next_save = asyncio.Lock(), _Save()
        self._announced = {part.id: part.status for part in answer.parts if isinstance(part, ToolCall)}

    async def write(self, kind: type[Text] | type[Reasoning], text: str) -> None:
        part = self._open if isinstance(self._open, kind) else self._open_part(kind)
        delta = {
            "message_id": self.answer.pk,
            "part": self._index,
            "type": part.type,
            "offset": self._length,
            "text": text,
        }
        self._pieces.append(text)
        self._length += len(text)
        self.is_unsaved = True
        await self._announcer.event("chat.message.delta", delta)

    def seal_text(self, replay: Replay) -> None:
        if isinstance(self._open, Text):
            self._open.replay = replay
            self._close_part()

    async def seal_reasoning(self, replay: Replay) -> None:
        parts = self.answer.parts
        # Some providers send the seal only after the text that follows the reasoning.
        unsealed = [p for p in parts if isinstance(p, Reasoning) and p.round == self.round and not p.replay]
        if not unsealed:
            await self.write(Reasoning, "")
            return await self.seal_reasoning(replay)
        unsealed[-1].replay = replay
        if unsealed[-1] is self._open:
            self._close_part()
        return None

    def add_call(self, call: ToolCall, record: Call | None) -> None:
        self._append(call)
        if record:
            self._new_calls.append(record)

    def end_round(self, usage: Usage) -> None:
        """A total is unknown as soon as one round of it is."""
        for field in ("input_tokens", "output_tokens", "cost"):
            before, now = getattr(self.answer, field) if self._has_usage else 0, getattr(usage, field)
            setattr(self.answer, field, None if before is None or now is None else before + now)
        self._close_part()
        self.round += 1
        self._has_usage, self.is_continuing, self._cut_off = True, False, None

    def parts(self) -> list[Part]:
        if self._open and self._pieces:
            self._open.text += "".join(self._pieces)
            self._pieces.clear()
        return self.answer.parts

    def snapshot(self) -> Message:
        self.parts()
        self.answer.revision += 1
        self.is_unsaved = False
        return self.answer.snapshot()

    async def save[T](self, also: Callable[[], T]) -> T:
        """Store the answer and do `also` in one transaction, then announce the calls that have moved on."""
        save = self._next_save
        place = len(save.others)
        save.others.append(also)
        # Calls that run together share a save, or each would write the results of all the others again.
        async with self._saving:
            if save is self._next_save:
                self._next_save = _Save()
                await self._carry_out(save)
        return cast(T, (await save.results)[place])

    async def _carry_out(self, save: _Save) -> None:
        snapshot, new_calls = self.snapshot(), self._new_calls

        def store() -> list[object]:
            answers.save_progress(snapshot, new_calls)
            return [also() for also in save.others]

        save.results = db.write(store)
        await save.results
        # Kept until now, so that `release` records them if this write fails.
        self._new_calls = []
        for index, part in enumerate(snapshot.parts):
            if isinstance(part, ToolCall) and self._announced.get(part.id) != part.status:
                self._announced[part.id] = part.status
                event = {"message_id": snapshot.pk, "part": index, "value": part_json(part)}
                await self._announcer.event("chat.message.part", event)

    async def announce(self, event: str, data: JsonObject) -> None:
        await self._announcer.event(event, {"message_id": self.answer.pk, **data})

    async def announce_progress(self, call: ToolCall, progress: Progress) -> None:
        await self.announce("chat.message.progress", {"callId": call.id, **progress})

    async def release(self, status: Status, error: SwitchboardError | None) -> Message:
        return await db.write(answers.release, self.snapshot(), self._new_calls, status, error)

    def _open_part(self, kind: type[Text] | type[Reasoning]) -> Text | Reasoning:
        self._close_part()
        parts = self.answer.parts
        if kind is Text and self._cut_off is not None:
            self._index, self._cut_off = self._cut_off, None
            self._open = cast(Text, parts[self._index])
            # Hooks have judged only its beginning.
            self._open.screening = None
        else:
            self._index, self._open = len(parts), kind(text="", round=self.round)
            parts.append(self._open)
        self._length, self._opened_at = len(self._open.text), time.monotonic()
        return self._open

    def _append(self, part: Part) -> None:
        self._close_part()
        self.answer.parts.append(part)

    def _close_part(self) -> None:
        self.parts()
        if isinstance(self._open, Reasoning):
            self._open.duration_ms = round((time.monotonic() - self._opened_at) * 1000)
        self._open = None


def _unfinished_text(parts: list[Part]) -> int | None:
    for index, part in reversed(list(enumerate(parts))):
        if isinstance(part, Text | ToolCall):
            return index if isinstance(part, Text) and part.round == parts[-1].round else None
    return None
