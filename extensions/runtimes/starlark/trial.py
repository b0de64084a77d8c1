"""Tries a tool or a hook of a script that may not be saved yet. It reads for real, and changes nothing."""

import json
import time
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from asgiref.sync import async_to_sync
from pydantic import validate_call

from extensions import hooks, storage
from extensions.manifest import Manifest
from extensions.models import Extension, Preference, Release
from extensions.package import Package
from extensions.registry import Installed
from extensions.runtimes.base import ExtensionFault, Rejection
from extensions.runtimes.starlark.context import Context
from extensions.runtimes.starlark.runtime import HOOK_SECONDS, seconds_for
from extensions.runtimes.starlark.script import Script, hook_function, tool_function
from extensions.runtimes.starlark.worker import Worker
from switchboard.core.errors import Invalid
from switchboard.core.jsonio import JsonObject
from tools.protocol import ToolError
from tools.schemas import check_arguments

_SAMPLE = {"content": "Hello", "model": "loopback/echo", "conversation_id": None}
# An admin need only type the fields that matter to the script.
SAMPLE_EVENTS: dict[str, JsonObject] = {
    hooks.SEND: {**_SAMPLE, "role": "user", "is_history": False, "may_route": True},
    hooks.RECEIVED: {
        **_SAMPLE,
        "role": "assistant",
        "type": "text",
        "tool_calls": [],
        "usage": {"input_tokens": 10, "output_tokens": 5},
    },
}


@dataclass(slots=True)
class Trial:
    heading: str = ""
    text: str = ""
    error: ExtensionFault | None = None
    milliseconds: float = 0
    effects: list[str] = field(default_factory=list)


class Rehearsal(Context):
    def __init__(self, installed: Installed, user_id: UUID, effects: list[str]) -> None:
        super().__init__(installed, user_id)
        self._effects = effects
        self._written: JsonObject = {}

    @validate_call
    async def get(self, key: str) -> Any:
        return self._written[key] if key in self._written else await super().get(key)

    @validate_call
    async def set(self, key: str, value: Any) -> None:
        self._written[key] = value
        self._effects.append(
            f"Would delete {key}" if value is None else f"Would set {key} to {_shown(value)}"
        )

    @validate_call
    async def add(self, key: str, amount: int | float) -> float:
        await self.set(key, total := storage.sum_of(await self.get(key), amount))
        return total

    @validate_call
    async def keys(self) -> list[str]:
        known = dict.fromkeys(await super().keys(), True) | self._written
        return sorted(key for key, value in known.items() if value is not None)

    async def _deliver(self, name: str, data: JsonObject) -> None:
        self._effects.append(f"Would publish {name} with {_shown(data)}")

    def _write(self, text: str) -> None:
        self._effects.append(f"Log: {text}")


def targets_of(manifest: Manifest) -> list[str]:
    events = [event for event in SAMPLE_EVENTS if hooks.pattern_for(manifest, event)]
    return list(dict.fromkeys([*(tool.name for tool in manifest.tools), *events]))


def try_out(package: Package, user_id: UUID, target: str, argument: JsonObject) -> Trial:
    """Raise Invalid if `target` names no tool or event, or the argument does not fit it."""
    manifest, trial = package.manifest, Trial()
    extension = Extension.objects.filter(slug=manifest.id, owner=None).first() or Extension(slug=manifest.id)
    preference = Preference.objects.filter(extension=extension, user=user_id).first() or Preference()
    context = Rehearsal(Installed(extension, Release(), manifest, preference), user_id, trial.effects)
    request = async_to_sync(_request)(context, target, argument)
    try:
        script = Script.of(manifest, package.files[manifest.entry])
        result = async_to_sync(_run)(script, context, request, trial)
        trial.heading, trial.text = _described(result, request)
    except ExtensionFault as fault:
        trial.heading, trial.text, trial.error = "It failed", str(fault), fault
    return trial


async def _request(context: Context, target: str, argument: JsonObject) -> JsonObject:
    manifest = context.installed.manifest
    if tool := next((tool for tool in manifest.tools if tool.name == target), None):
        try:
            await check_arguments(tool.parameters, argument)
        except ToolError as error:
            raise Invalid(str(error)) from None
        return await context.request(tool_function(target), argument, None, seconds_for(tool.timeout))
    if pattern := hooks.pattern_for(manifest, target):
        event = SAMPLE_EVENTS.get(target, {}) | argument
        return await context.request(hook_function(pattern), event, target, HOOK_SECONDS)
    raise Invalid(f"Name one of its tools or events: {', '.join(targets_of(manifest)) or 'it has none'}.")


async def _run(script: Script, context: Context, request: JsonObject, trial: Trial) -> Any:
    worker = await Worker(script).start()
    started = time.monotonic()
    try:
        return await worker.call(request, context.answer)
    finally:
        trial.milliseconds = (time.monotonic() - started) * 1000
        worker.kill()


def _described(result: Any, request: JsonObject) -> tuple[str, str]:
    if isinstance(result, Rejection):
        return "It rejected this", result.reason
    if request["event"] is None:
        return "It returned", result
    if changes := hooks.changes_in(result, request["event"], request["argument"]):
        return "It changed these fields", _shown(changes)
    return "It let this pass unchanged", ""


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
