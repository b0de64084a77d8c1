"""A tool call or a hook, sent to a sidecar on one user's behalf."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from extensions import faults
from extensions.registry import Installed
from extensions.runtimes.base import ExtensionFault, Rejection, Verdict
from extensions.runtimes.sidecar import home, results, tokens
from extensions.runtimes.sidecar.entry import Command
from extensions.runtimes.sidecar.fleet import fleet
from extensions.runtimes.sidecar.instance import Instance
from extensions.runtimes.sidecar.link import Answer, Unreachable
from extensions.runtimes.sidecar.process import SHOWN_CHARACTERS
from extensions.runtimes.sidecar.supervisor import Supervisor
from switchboard.core import bus
from switchboard.core.background import spawn
from switchboard.core.jsonio import JsonObject
from switchboard.core.secrets import UnreadableSecret
from tools.protocol import Declaration, Invocation, Output, ToolError

HOOK_SECONDS = 10
CANCEL_SECONDS = 5
ANSWERS_LATER = 202


@dataclass(frozen=True, slots=True)
class Line:
    """To a sidecar that is well, for one user."""

    installed: Installed
    user_id: UUID
    supervisor: Supervisor
    instance: Instance

    @classmethod
    async def open(cls, installed: Installed, user_id: UUID) -> Line:
        supervisor = await fleet.supervisor_of(installed.release.pk)
        return cls(installed, user_id, supervisor, await supervisor.instance())

    async def post(self, kind: str, data: JsonObject, token: str) -> Answer:
        try:
            return await self.instance.link.post(kind, data | self._context(token))
        except (ExtensionFault, UnreadableSecret) as fault:
            if isinstance(fault, Unreachable):
                self.supervisor.suspect()
            raise ExtensionFault(self.supervisor.mask.over(str(fault))[:SHOWN_CHARACTERS]) from None

    def _context(self, token: str) -> JsonObject:
        manifest, settings = self.installed.manifest, self.installed.settings
        secrets = {name: settings.secret(name) for name in settings.secrets_set()}
        for name, secret in secrets.items():
            holder = None if manifest.settings[name].scope == "admin" else self.user_id
            self.supervisor.mask.add(secret or "", holder)
        return {
            "extension": manifest.id,
            "user": {"id": self.user_id},
            "settings": settings.values(),
            "secrets": secrets,
            "server": home.url(is_local=isinstance(manifest.sidecar, Command)),
            "token": token,
        }


@dataclass(frozen=True, slots=True)
class SidecarTool:
    declaration: Declaration
    installed: Installed
    location: str = "sidecar"

    async def run(self, invocation: Invocation) -> Output:
        name, started = self.declaration.name, time.monotonic()
        try:
            return await self._call(await Line.open(self.installed, invocation.user_id), invocation)
        except ExtensionFault as fault:
            faults.report(self.installed, invocation.user_id, name, fault, invocation.args)
            raise ToolError(f"The tool's sidecar failed. {fault} The tool may still have run.") from None
        except asyncio.CancelledError:
            # The router's time limit and a user's Stop look alike here.
            if time.monotonic() - started > (limit := self.declaration.timeout) * 0.95:
                faults.report(self.installed, invocation.user_id, name, f"No result within {limit:g} s.")
            raise

    async def _call(self, line: Line, invocation: Invocation) -> Output:
        call = {"tool": self.declaration.name, "args": invocation.args, "callId": invocation.id}
        release, seconds = self.installed.release.pk, self.declaration.timeout
        token = tokens.issue(
            invocation.user_id, release, seconds, invocation.id, bus.PROCESS_ID.hex, invocation.token_id
        )
        try:
            with results.awaited(invocation.id) as published:
                answer = await line.post("tool.call", call, token)
                fields = await _later(line, published) if answer.status == ANSWERS_LATER else answer.fields
        except asyncio.CancelledError:
            spawn(_cancel(line.instance, invocation.id))
            raise
        try:
            return results.output_of(fields)
        except ToolError as error:
            # A failure's text tends to quote the request that failed.
            raise ToolError(line.supervisor.mask.over(str(error))) from None


async def _later(line: Line, published: asyncio.Future[JsonObject]) -> JsonObject:
    endings: list[asyncio.Future[Any]] = [published, line.instance.ending]
    await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
    if not published.done():
        raise ExtensionFault(f"It ended before it published a result. {line.instance.ending.result()}")
    return published.result()


async def _cancel(instance: Instance, call_id: str) -> None:
    with suppress(ExtensionFault, TimeoutError):
        await asyncio.wait_for(instance.link.post("tool.cancel", {"callId": call_id}), CANCEL_SECONDS)


async def consult(installed: Installed, user_id: UUID, event: str, data: JsonObject) -> Verdict:
    line = await Line.open(installed, user_id)
    token = tokens.issue(user_id, installed.release.pk, HOOK_SECONDS)
    try:
        async with asyncio.timeout(HOOK_SECONDS):
            answer = await line.post("hook", {"event": event, "fields": data}, token)
    except TimeoutError:
        raise ExtensionFault(f"It gave no verdict within {HOOK_SECONDS} s.") from None
    match answer.fields:
        case {"reject": str(reason)}:
            return Rejection(line.supervisor.mask.over(reason))
        case {"changes": dict(changes)} if len(answer.fields) == 1:
            return changes
    # Anything doubtful is a fault, since a guard that is misread would let a message through.
    if answer.fields or answer.status == ANSWERS_LATER:
        raise ExtensionFault('A hook must answer at once, with {}, {"changes": {...}} or {"reject": "why"}.')
    return None
