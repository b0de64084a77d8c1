"""The extensions that a user has, which of them run, and the tools that they bring."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import cast
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _

from extensions import dependencies
from extensions.errors import MissingPermission
from extensions.host import chat_host
from extensions.manifest import Manifest
from extensions.models import Extension, Policy, Preference, Release, manifest_of
from extensions.runtimes.base import runtime_of
from extensions.settings import Settings
from switchboard.core import config, db
from switchboard.core.errors import NotFound
from tools import offers
from tools.bridge import BrowserTool
from tools.protocol import Declaration, Invocation, Output, Tool, ToolError
from tools.schemas import object_root


@dataclass(slots=True)
class Installed:
    """An extension as one user has it."""

    extension: Extension
    release: Release
    manifest: Manifest
    preference: Preference
    # Why it cannot run, whether or not the user wants it to.
    problem: str | None = None
    # Those of its optional dependencies that run.
    optional: list[str] = field(default_factory=list)

    @property
    def is_switched_on(self) -> bool:
        return self.extension.is_system or self.preference.is_enabled

    @property
    def is_running(self) -> bool:
        return self.is_switched_on and not self.problem

    @property
    def settings(self) -> Settings:
        return Settings(self.manifest, self.extension, self.preference)

    @property
    def is_approved(self) -> bool:
        return self.release.review == Release.Review.APPROVED

    @property
    def tools(self) -> tuple[Declaration, ...]:
        return _declarations(self.release.pk, self.is_approved)

    def require(self, permission: str) -> None:
        if permission not in self.manifest.permissions:
            raise MissingPermission(self.manifest.id, permission)


def installed_for(user_id: UUID) -> list[Installed]:
    """Dependencies come first. Of two with one id, the server's comes before the user's own."""
    audience = Q(is_system=True) | Q(is_for_everyone=True) | Q(groups__user=user_id)
    visible = Q(audience, owner=None, is_enabled=True) | Q(owner=user_id)
    extensions = (
        Extension.objects.filter(visible, release__isnull=False)
        .select_related("release")
        .defer("release__manifest_json")
    )
    preferences = {each.extension_id: each for each in Preference.objects.filter(user=user_id)}
    shared: dict[str, Installed] = {}
    own: list[Installed] = []
    for extension in extensions:
        release = cast(Release, extension.release)
        preference = preferences.get(extension.pk) or Preference(extension=extension, user_id=user_id)
        installed = Installed(extension, release, release.manifest, preference)
        if extension.owner_id:
            own.append(installed)
        elif not (kind := installed.manifest.provider_accounts) or chat_host().sees_accounts(user_id, kind):
            shared[extension.slug] = installed
    policy = Policy.current().user_installs if own else ""
    for installed in own:
        installed.problem = _held_back(installed, policy, shared)
    return _in_starting_order([*shared.values(), *own])


def _held_back(own: Installed, policy: str, shared: dict[str, Installed]) -> str | None:
    if not own.extension.is_enabled:
        return _("An admin has switched it off.")
    if policy == Policy.UserInstalls.OFF:
        return _("An admin has switched off users' own extensions.")
    if own.extension.slug in shared:
        return _("An extension for the whole server has the same id.")
    if own.release.review == Release.Review.REJECTED:
        return _("An admin has rejected it.")
    if own.release.review != Release.Review.APPROVED and policy == Policy.UserInstalls.REVIEW:
        return _("It awaits an admin's review.")
    return None


def _in_starting_order(installed: list[Installed]) -> list[Installed]:
    wanted = {each.manifest.id: each for each in installed if each.is_running}
    # The server's are resolved alone first, so that a user's own cannot stand in for their dependencies.
    problems = dependencies.resolve(
        {name: each.manifest for name, each in wanted.items() if not each.extension.owner_id}
    )
    candidates = {name: each.manifest for name, each in wanted.items() if not problems.get(name)}
    problems |= dependencies.resolve(candidates)
    others = sorted((each for each in installed if not each.is_running), key=lambda each: each.manifest.id)
    for name, problem in problems.items():
        wanted[name].problem = problem
    for each in wanted.values():
        usable = {
            name: other.manifest
            for name in each.manifest.optional_dependencies
            if (other := wanted.get(name))
            and other.is_running
            and (each.extension.owner_id or not other.extension.owner_id)
        }
        each.optional = dependencies.optional_among(each.manifest, usable)
    return [*(wanted[name] for name in problems), *others]


def running_for(user_id: UUID) -> list[Installed]:
    return [each for each in installed_for(user_id) if each.is_running]


def installed_named(user_id: UUID, extension_id: str) -> Installed:
    return _named(installed_for(user_id), extension_id)


def running_named(user_id: UUID, extension_id: str) -> Installed:
    return _named(running_for(user_id), extension_id)


def _named(installed: list[Installed], extension_id: str) -> Installed:
    for each in installed:
        if each.manifest.id == extension_id:
            return each
    raise NotFound("extension")


def declarations_for(user_id: UUID) -> list[Declaration]:
    """The tools that a tab may offer. It offers a sidecar's by having that sidecar's mode open."""
    running = running_for(user_id)
    return [
        tool
        for each in running
        if each.manifest.tier == "browser" or each.manifest.modes
        for tool in each.tools
    ]


def browser_declarations_for(user_id: UUID) -> list[Declaration]:
    return [tool for each in running_for(user_id) if each.manifest.tier == "browser" for tool in each.tools]


def extensions_of_mode(user_id: UUID, mode: str) -> list[str]:
    manifests = [each.manifest for each in running_for(user_id)] if mode else []
    groups = {f"{each.id}/{surface.id}": surface.group for each in manifests for surface in each.surfaces}
    opened = [mode, *(other for other, group in groups.items() if group and group == groups.get(mode))]
    return [
        each.id for each in manifests if any(one.removeprefix(f"{each.id}/") in each.modes for one in opened)
    ]


def _browser_tools(user_id: UUID, connection: str | None) -> list[Tool]:
    live = offers.live(user_id)
    if not (anywhere := set().union(*live.values())):
        return []
    here = live.get(connection or "", set())
    return [
        BrowserTool(tool)
        for tool in browser_declarations_for(user_id)
        if (tool.release, tool.name) in (here if tool.is_for_mode else anywhere)
    ]


@dataclass(frozen=True, slots=True, eq=False)
class ServerSide:
    """A user's extensions that do not run in the browser, and their tools."""

    extensions: list[Installed]
    tools: list[Tool]
    # Switched on, but with a problem. Their blocking hooks still block.
    stalled: list[Installed]


class _Rechecked:
    """A turn or a prompt may hold a tool for minutes, during which its user may lose the extension."""

    def __init__(self, tool: Tool) -> None:
        self._tool, self.declaration, self.location = tool, tool.declaration, tool.location

    async def run(self, invocation: Invocation) -> Output:
        running = (await server_side.get(invocation.user_id)).extensions
        if not any(each.release.pk.hex == self.declaration.release for each in running):
            raise ToolError("This tool is no longer available: it was changed or switched off.")
        return await self._tool.run(invocation)


@lru_cache(1)
def _has_server_side(_epoch: object) -> bool:
    """Asked once for everyone, since reading each user's own list is the dearest part of their first turn."""
    # A user's own extensions are all of the browser tier.
    enabled = Extension.objects.filter(owner=None, is_enabled=True, release__isnull=False)
    return any(manifest_of(pk).tier != "browser" for pk in enabled.values_list("release", flat=True))


def _server_side(user_id: UUID) -> ServerSide:
    installed = installed_for(user_id) if _has_server_side(config.epoch()) else []
    wanted = [each for each in installed if each.is_switched_on and each.manifest.tier != "browser"]
    running = [each for each in wanted if not each.problem]
    tools: list[Tool] = [
        _Rechecked(tool) for each in running for tool in runtime_of(each.manifest).tools(each)
    ]
    return ServerSide(running, tools, [each for each in wanted if each.problem])


server_side = config.Cached(_server_side)


async def callable_tools(user_id: UUID, connection: str | None) -> list[Tool]:
    """A browser tool counts only while a tab offers it: for a mode's, the tab of this connection."""
    return [*(await server_side.get(user_id)).tools, *await db.read(_browser_tools, user_id, connection)]


async def tools_for(user_id: UUID, connection: str | None = None) -> list[Tool]:
    """What a model can call now."""
    tools = [tool for tool in await callable_tools(user_id, connection) if not tool.declaration.is_internal]
    if not any(tool.declaration.is_for_mode for tool in tools):
        return tools
    here = (await db.read(offers.live, user_id)).get(connection or "", set())
    return [
        tool
        for tool in tools
        if not tool.declaration.is_for_mode or (tool.declaration.release, tool.declaration.name) in here
    ]


def app_tools_of(installed: Installed) -> list[Tool]:
    """What its own page in a chat can call."""
    manifest = installed.manifest
    tools = [] if manifest.tier == "browser" else runtime_of(manifest).app_tools(installed)
    return [_Rechecked(tool) for tool in tools]


_revision = config.Cached[None, int](lambda _: Policy.current().revision)


async def revision() -> int:
    """A number that changes when an admin changes what anyone has."""
    return await _revision.get(None)


@lru_cache(2048)
def _declarations(release_id: UUID, is_approved: bool) -> tuple[Declaration, ...]:
    manifest = manifest_of(release_id)
    reaches_outside = manifest.reaches_outside
    return tuple(
        Declaration(
            extension=manifest.id,
            release=release_id.hex,
            name=tool.name,
            description=tool.description,
            parameters=tool.parameters,
            wire_parameters=object_root(tool.parameters),
            read_only=tool.read_only,
            needs_approval=reaches_outside and not ((tool.read_only or tool.proposes) and is_approved),
            timeout=tool.timeout,
            always_asks=tool.approval.always,
            is_internal=tool.internal,
            is_for_mode=bool(manifest.modes),
        )
        for tool in manifest.tools
    )
