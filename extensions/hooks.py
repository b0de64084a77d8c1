"""Runs a user's server hooks, of whichever tier. Guards fail closed, and observers fail open."""

import asyncio
import hashlib
import logging
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from uuid import UUID

from django.utils.translation import gettext as _

from extensions import faults, registry
from extensions.manifest import Manifest
from extensions.registry import Installed
from extensions.runtimes.base import ExtensionFault, Rejection, Verdict, runtime_of
from switchboard.core import jsonio, language, routes
from switchboard.core.background import spawn
from switchboard.core.errors import SwitchboardError
from switchboard.core.jsonio import JsonObject

logger = logging.getLogger(__name__)

SEND = "chat.message.send"
RECEIVED = "chat.message.received"
# The fields that a blocking hook may change, all of them text. Of any other event, it may change all.
CHANGEABLE = {SEND: ("content", "model"), RECEIVED: ("content",)}

# A backstop that includes any wait in a queue. Each tier has a limit of its own.
MAX_SECONDS = 30
MAX_REASON_CHARACTERS = 1000
MAX_WAITING_NOTICES = 2000

_waiting_notices = Counter[UUID]()


class Blocked(SwitchboardError):
    def __init__(self, message: str, extension: str) -> None:
        super().__init__(message)
        self.extension = extension


class Rejected(Blocked):
    code = "rejected"
    status = 403


class HookFailed(Blocked):
    code = "hook_failed"
    status = 502


def pattern_for(manifest: Manifest, event: str) -> str | None:
    """The key of `hooks` that takes the event. Of several, the most specific one does."""
    if event in manifest.hooks:
        return event
    return max((each for each in manifest.hooks if fnmatchcase(event, each)), key=len, default=None)


def never_called(manifest: Manifest) -> Iterator[str]:
    """With a misspelt event, a guard would guard nothing."""
    heard = [SEND, RECEIVED, *(name for name, way in routes.ROUTES.items() if way == "both")]
    for pattern in manifest.hooks:
        if not any(fnmatchcase(name, pattern) or fnmatchcase(pattern, name) for name in heard):
            yield f"hooks.{pattern}: no such event reaches the server. Try {SEND} or {RECEIVED}."


@dataclass(frozen=True)
class Hook:
    installed: Installed
    priority: int
    is_async: bool

    @cached_property
    def stamp(self) -> str:
        """Changes whenever the hook might judge differently, as far as the server can know."""
        state = jsonio.dumps([self.installed.release.pk, self.installed.settings.values()])
        return hashlib.blake2b(state.encode(), digest_size=8).hexdigest()


@dataclass(frozen=True, slots=True)
class Passed:
    data: JsonObject
    # The stamps of the hooks that changed `content`.
    editors: list[str]


class Chain:
    """One user's hooks on one event, in the order that they run."""

    def __init__(self, user_id: UUID, event: str, hooks: Sequence[Hook]) -> None:
        self.user_id, self.event, self.hooks = user_id, event, hooks
        self.guards = [hook for hook in hooks if not hook.is_async]

    def __bool__(self) -> bool:
        return bool(self.hooks)

    def without(self, extension_id: str) -> Chain:
        others = [hook for hook in self.hooks if hook.installed.manifest.id != extension_id]
        return Chain(self.user_id, self.event, others)

    async def run(self, data: JsonObject) -> JsonObject:
        passed = await self.guard(data)
        self.notify(passed.data)
        return passed.data

    async def guard(
        self, data: JsonObject, edited_by: Collection[str] = (), *, may_route: bool = True
    ) -> Passed:
        """Raise Blocked, or return the event as the blocking hooks leave it.

        A hook whose stamp is in `edited_by` has had its say on this content, and cannot change it twice.
        """
        editors = []
        for hook in self.guards:
            changes = await self._changes_by(hook, data)
            if not may_route:
                changes.pop("model", None)
            if "content" in changes and hook.stamp in edited_by:
                del changes["content"]
            elif "content" in changes:
                editors.append(hook.stamp)
            data = data | changes
        return Passed(data, editors)

    def notify(self, data: JsonObject) -> None:
        for hook in self.hooks:
            extension = hook.installed.extension
            if hook.is_async and _waiting_notices[extension.pk] >= MAX_WAITING_NOTICES:
                logger.warning("%s is too far behind, and was not told of %s", extension.slug, self.event)
            elif hook.is_async:
                _waiting_notices[extension.pk] += 1
                spawn(self._tell(hook, data))

    async def _changes_by(self, hook: Hook, data: JsonObject) -> JsonObject:
        manifest = hook.installed.manifest
        what = {SEND: _("the message"), RECEIVED: _("the answer")}.get(self.event, self.event)
        if problem := hook.installed.problem:
            raise HookFailed(
                _("The extension {name} ({id}) must check {what}, and cannot run. {problem}").format(
                    name=manifest.name, id=manifest.id, what=what, problem=problem
                ),
                manifest.id,
            )
        try:
            verdict = await self._call(hook, data)
            if not isinstance(verdict, Rejection):
                return changes_in(verdict, self.event, data)
        except ExtensionFault as fault:
            faults.report(hook.installed, self.user_id, self.event, fault, data.get("content"))
            raise HookFailed(
                _(
                    "The extension {name} ({id}) failed while checking {what}, so it was blocked. An admin "
                    "can see why."
                ).format(name=manifest.name, id=manifest.id, what=what),
                manifest.id,
            ) from None
        reason = jsonio.clean_text(verdict.reason[:MAX_REASON_CHARACTERS])
        raise Rejected(
            _("{name} ({id}) rejected {what}: {reason}").format(
                name=manifest.name, id=manifest.id, what=what, reason=reason
            ),
            manifest.id,
        )

    async def _tell(self, hook: Hook, data: JsonObject) -> None:
        try:
            await self._call(hook, data)
        except ExtensionFault as fault:
            faults.report(hook.installed, self.user_id, self.event, fault, data.get("content"))
        finally:
            _waiting_notices[hook.installed.extension.pk] -= 1

    async def _call(self, hook: Hook, data: JsonObject) -> Verdict:
        installed = hook.installed
        try:
            async with asyncio.timeout(MAX_SECONDS):
                # Its script and the log of faults read whatever fails in here.
                with language.in_english():
                    return await runtime_of(installed.manifest).hook(
                        installed, self.user_id, self.event, data
                    )
        except TimeoutError:
            raise ExtensionFault(f"It gave no verdict within {MAX_SECONDS} s.") from None
        except ExtensionFault:
            raise
        except Exception:
            logger.exception("The %s hook of %s failed", self.event, installed.manifest.id)
            raise ExtensionFault("The server failed while running it. Its log has the details.") from None


def changes_in(verdict: JsonObject | None, event: str, data: JsonObject) -> JsonObject:
    """A change that would be ignored is a fault, since its author believes that it is made."""
    changes = {name: value for name, value in (verdict or {}).items() if (name, value) not in data.items()}
    if changeable := CHANGEABLE.get(event):
        for name, value in changes.items():
            if name not in changeable:
                raise ExtensionFault(f"It can change {' and '.join(changeable)}, but not {name[:100]!r}.")
            if not isinstance(value, str):
                raise ExtensionFault(f"The {name} that it returns must be text.")
            changes[name] = jsonio.clean_text(value)
    return changes


async def chains_for(user_id: UUID, *events: str) -> list[Chain]:
    side = await registry.server_side.get(user_id)
    return [_chain(side, user_id, event) for event in events]


# Any change of configuration makes a new ServerSide.
@lru_cache(1024)
def _chain(side: registry.ServerSide, user_id: UUID, event: str) -> Chain:
    hooks = []
    for installed in [*side.extensions, *side.stalled]:
        if pattern := pattern_for(installed.manifest, event):
            declared = installed.manifest.hooks[pattern]
            if not (installed.problem and declared.is_async):
                hooks.append(Hook(installed, declared.priority, declared.is_async))
    return Chain(user_id, event, sorted(hooks, key=lambda hook: (hook.priority, hook.installed.manifest.id)))
