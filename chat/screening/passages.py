"""Takes the texts of one request through the hooks on `chat.message.send`, one call each."""

import asyncio
import hashlib
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from chat.parts import Screening
from chat.providers import catalog
from chat.providers.upstream import Model
from extensions.hooks import Blocked, Chain, Rejected
from switchboard.core.bulk import MANY_ITEMS
from switchboard.core.jsonio import dumps

MEMORY_BYTES = 16 << 20
ENTRY_BYTES = 300


@dataclass(slots=True, kw_only=True)
class Passage:
    role: str
    text: str
    # What hooks have made of it so far.
    screening: Screening | None = None
    # It is what the model is asked to answer, so it is always shown to the hooks.
    is_latest: bool = False
    may_route: bool = False
    # It is from an earlier request of a stored chat. Observers are not told again.
    is_history: bool = False
    # It is left out of this request.
    is_withheld: bool = False

    @property
    def outgoing(self) -> str:
        return self.screening["text"] if self.screening else self.text


@dataclass(frozen=True, slots=True)
class Finding:
    model: str
    # None if the text passed as it was.
    screening: Screening | None

    @property
    def size(self) -> int:
        return ENTRY_BYTES + (len(self.screening["text"]) if self.screening else 0)


class Memory:
    """What has passed lately, so that a long history costs a hash for each message rather than a call."""

    def __init__(self) -> None:
        self._findings = OrderedDict[bytes, Finding]()
        self._size = 0

    def recall(self, key: bytes) -> Finding | None:
        if finding := self._findings.get(key):
            self._findings.move_to_end(key)
        return finding

    def keep(self, key: bytes, finding: Finding) -> None:
        if earlier := self._findings.pop(key, None):
            self._size -= earlier.size
        self._findings[key] = finding
        self._size += finding.size
        while self._size > MEMORY_BYTES:
            self._size -= self._findings.popitem(last=False)[1].size


_memory = Memory()


class Screen:
    """For one request. `model` follows the hooks as they route it."""

    def __init__(self, chain: Chain, model: Model, conversation_id: UUID | None, may_route: bool) -> None:
        self.model, self._may_route = model, may_route
        self._chain, self._conversation_id = chain, conversation_id
        judges = dumps([chain.user_id, conversation_id, [hook.stamp for hook in chain.hooks]])
        self._judges = hashlib.sha256(judges.encode())

    async def run(self, passages: Sequence[Passage]) -> None:
        """Those that may route go first, since a hook may judge a text by the model that it goes to."""
        judged_for = {}
        for index, passage in enumerate(passages):
            if passage.may_route and self._may_route:
                await self._judge(passage, may_route=True)
                judged_for[index] = self.model.id
        for index, passage in enumerate(passages):
            if judged_for.get(index) != self.model.id:
                await self._judge(passage, may_route=False)
            if (index + 1) % MANY_ITEMS == 0:
                # Recalling a text awaits nothing, so a long history would hold the other streams.
                await asyncio.sleep(0)

    async def _judge(self, passage: Passage, *, may_route: bool) -> None:
        is_latest = passage.is_latest and may_route
        if not is_latest and passage.screening and passage.screening["refusal"]:
            passage.is_withheld = True
            return
        if is_latest:
            self._reopen(passage)
        is_history = passage.is_history or (passage.may_route and not may_route)
        if not (self._chain.guards if is_history else self._chain.hooks):
            return
        key = self._key(passage)
        finding = None if is_latest else _memory.recall(key)
        # A text that was routed away was judged for the model that it went to, and not for this one.
        if not finding or (finding.model != self.model.id and not may_route):
            try:
                finding = await self._ask(passage, is_history, may_route)
            except Blocked as blocked:
                self._refuse(passage, blocked, is_latest)
                return
            _memory.keep(key, finding)
        passage.screening = finding.screening or passage.screening
        is_routed = may_route and finding.model != self.model.id
        if is_routed:
            self.model = await catalog.resolve(self._chain.user_id, finding.model)
        if is_latest and (is_routed or finding.screening):
            # This is how the next request will find it.
            _memory.keep(self._key(passage), Finding(self.model.id, None))

    async def _ask(self, passage: Passage, is_history: bool, may_route: bool) -> Finding:
        edited_by = passage.screening["edited_by"] if passage.screening else []
        event = {
            "content": passage.outgoing,
            "role": passage.role,
            "model": self.model.id,
            "conversation_id": self._conversation_id and str(self._conversation_id),
            "is_history": is_history,
            "may_route": may_route,
        }
        passed = await self._chain.guard(event, edited_by, may_route=may_route)
        if not is_history:
            self._chain.notify(passed.data)
        if not passed.editors:
            return Finding(passed.data["model"], None)
        screening = Screening(text=passed.data["content"], edited_by=edited_by + passed.editors, refusal=None)
        return Finding(passed.data["model"], screening)

    def _reopen(self, passage: Passage) -> None:
        """On a retry, only the extension that rejected a message can let it through."""
        if not (passage.screening and (refusal := passage.screening["refusal"])):
            return
        guards = [hook.installed.manifest.id for hook in self._chain.guards]
        if not refusal["is_failure"] and refusal["extension"] not in guards:
            raise Rejected(refusal["message"], refusal["extension"])
        passage.screening = {**passage.screening, "refusal": None}

    def _refuse(self, passage: Passage, blocked: Blocked, is_latest: bool) -> None:
        is_failure = not isinstance(blocked, Rejected)
        if passage.is_history and not is_failure:
            # Otherwise a rule made after the message was sent would end its chat for good.
            passage.is_withheld = True
            return
        if is_latest:
            passage.screening = Screening(
                text=passage.outgoing,
                edited_by=passage.screening["edited_by"] if passage.screening else [],
                refusal={
                    "extension": blocked.extension,
                    "message": blocked.message,
                    "is_failure": is_failure,
                },
            )
        raise blocked

    def _key(self, passage: Passage) -> bytes:
        edited_by = passage.screening["edited_by"] if passage.screening else ""
        key = self._judges.copy()
        key.update(f"{edited_by}\0{self.model.id}\0{passage.role}\0{passage.outgoing}".encode())
        return key.digest()
