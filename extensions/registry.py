"""The extensions that are on for a user, and the tools that they bring."""

from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from extensions import permissions
from extensions.manifest import Manifest
from extensions.models import Extension, Release
from switchboard.core import config, db
from switchboard.core.errors import NotFound
from tools import offers
from tools.bridge import BrowserTool
from tools.protocol import Declaration, Tool
from tools.schemas import object_root


@dataclass(frozen=True, slots=True)
class Running:
    release_id: UUID
    digest: str
    is_system: bool
    manifest: Manifest
    tools: tuple[Declaration, ...]


def running_for(user_id: UUID) -> list[Running]:
    extensions = Extension.objects.filter(is_enabled=True, release__isnull=False).order_by("slug")
    return [_running(*row) for row in extensions.values_list("release", "is_system")]


def running_named(user_id: UUID, extension_id: str) -> Running:
    for running in running_for(user_id):
        if running.manifest.id == extension_id:
            return running
    raise NotFound("extension")


cached_running = config.Cached(running_for)


async def declarations_for(user_id: UUID) -> list[Declaration]:
    return [tool for running in await cached_running.get(user_id) for tool in running.tools]


async def tools_for(user_id: UUID) -> list[Tool]:
    """What the model may call now. A browser tool counts only while a tab offers it."""
    if not (declarations := await declarations_for(user_id)):
        return []
    offered = set().union(*(await db.read(offers.live, user_id)).values())
    return [BrowserTool(tool) for tool in declarations if (tool.release, tool.name) in offered]


@lru_cache(1024)
def _running(release_id: UUID, is_system: bool) -> Running:
    """A release never changes, so every user can share one reading of it."""
    release = Release.objects.get(pk=release_id)
    manifest = Manifest.model_validate_json(release.manifest)
    reaches_outside = permissions.reaches_outside(manifest.permissions)
    tools = tuple(
        Declaration(
            extension=manifest.id,
            release=release.digest,
            name=tool.name,
            description=tool.description,
            parameters=tool.parameters,
            wire_parameters=object_root(tool.parameters),
            read_only=tool.read_only,
            needs_approval=reaches_outside and not (tool.read_only and release.approved_at),
            timeout=tool.timeout,
        )
        for tool in manifest.tools
    )
    return Running(release.pk, release.digest, is_system, manifest, tools)
