"""The Starlark tier. Nothing starts until a script is first called."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from uuid import UUID

from extensions import faults, hooks
from extensions.models import Extension, ReleaseFile
from extensions.registry import Installed
from extensions.runtimes.base import ExtensionFault, Rejection, Runtime, Verdict
from extensions.runtimes.starlark import checking
from extensions.runtimes.starlark.context import Context
from extensions.runtimes.starlark.pool import Lane, Pool
from extensions.runtimes.starlark.script import Script, hook_function, tool_function
from switchboard.core import config, db
from switchboard.core.jsonio import JsonObject
from tools.protocol import Declaration, Invocation, Output, Tool, ToolError

if TYPE_CHECKING:
    from extensions.package import Package

HOOK_SECONDS = 2
TOOL_SECONDS = 10


def seconds_for(tool_timeout: float) -> float:
    """Inside the router's own limit, so that the script is stopped first and can say where."""
    return min(TOOL_SECONDS, max(tool_timeout - 2, tool_timeout / 2))


@dataclass(frozen=True, slots=True)
class StarlarkTool:
    installed: Installed
    declaration: Declaration
    location = "starlark"

    async def run(self, invocation: Invocation) -> Output:
        context = Context(self.installed, invocation.user_id, call_id=invocation.id)
        function, seconds = tool_function(self.declaration.name), seconds_for(self.declaration.timeout)
        try:
            result = await runtime.call(
                Lane.TOOL, context, await context.request(function, invocation.args, None, seconds)
            )
        except ExtensionFault as fault:
            faults.report(self.installed, invocation.user_id, self.declaration.name, fault, invocation.args)
            raise ToolError(str(fault)) from None
        if isinstance(result, Rejection):
            raise ToolError(result.reason)
        return Output(result)


class StarlarkRuntime(Runtime):
    def __init__(self) -> None:
        self._pools: dict[UUID, Pool] = {}

    def check(self, package: Package) -> None:
        checking.check(package.manifest, package.files[package.manifest.entry])

    def tools(self, installed: Installed) -> list[Tool]:
        return [StarlarkTool(installed, declaration) for declaration in installed.tools]

    async def hook(self, installed: Installed, user_id: UUID, event: str, data: JsonObject) -> Verdict:
        pattern = hooks.pattern_for(installed.manifest, event) or event
        lane = Lane.OBSERVER if installed.manifest.hooks[pattern].is_async else Lane.GUARD
        context = Context(
            installed,
            user_id,
            conversation_id=data.get("conversation_id") if event in hooks.CHANGEABLE else None,
        )
        request = await context.request(hook_function(pattern), data, event, HOOK_SECONDS)
        verdict: Verdict = await self.call(lane, context, request)
        return verdict

    async def call(self, lane: Lane, context: Context, request: JsonObject) -> Any:
        release_id = context.installed.release.pk
        if release_id not in self._pools:
            self._pools.setdefault(release_id, Pool(await db.read(_script_of, context.installed)))
        return await self._pools[release_id].call(lane, context.user_id, request, context.answer)

    async def beat(self) -> None:
        current = await _current_releases.get(None) if self._pools else ()
        for release_id, pool in list(self._pools.items()):
            if not pool.trim(is_current=release_id in current):
                self._pools.pop(release_id).close()

    async def stop(self) -> None:
        while self._pools:
            self._pools.popitem()[1].close()


def _script_of(installed: Installed) -> Script:
    try:
        file = installed.release.files.get(path=installed.manifest.entry)
    except ReleaseFile.DoesNotExist:
        raise ExtensionFault("It has just been uninstalled.") from None
    return Script.of(installed.manifest, bytes(file.content))


_current_releases = config.Cached[None, set[UUID]](
    lambda _: set(Extension.objects.filter(owner=None, is_enabled=True).values_list("release", flat=True))
)

runtime = StarlarkRuntime()
