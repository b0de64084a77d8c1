"""What the core asks of a tier that runs on the server's side."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING
from uuid import UUID

from extensions.manifest import Manifest
from switchboard.core.jsonio import JsonObject
from tools.protocol import Tool

if TYPE_CHECKING:
    from extensions.package import Package
    from extensions.registry import Installed

NAMES = ("starlark", "sidecar", "mcp")


class ExtensionFault(Exception):
    """The extension failed, rather than refused. The text is fit to show to an admin."""


@dataclass(frozen=True, slots=True)
class Rejection:
    reason: str


# Nothing, the fields to change, or a refusal.
Verdict = JsonObject | Rejection | None


class Runtime:
    def check(self, package: Package) -> None:
        """Raise InvalidPackage for what this tier could never run. Never called on the event loop."""

    def tools(self, installed: Installed) -> list[Tool]:
        """Those that can be called now. It may read the database, and is cached until `config.changed`."""
        raise NotImplementedError

    def app_tools(self, installed: Installed) -> list[Tool]:
        """Those that the extension's own page in a chat can call. It may read the database."""
        return []

    async def hook(self, installed: Installed, user_id: UUID, event: str, data: JsonObject) -> Verdict:
        """Raise ExtensionFault if the extension gives no verdict."""
        raise ExtensionFault("This kind of extension takes no hooks.")

    async def beat(self) -> None:
        """Called once a second while the server runs. It must return at once, and spawn what takes long."""

    async def stop(self) -> None:
        """The server is about to exit."""


@cache
def runtime_named(name: str) -> Runtime:
    """Each module is light to import, and loads its libraries when an extension first needs them."""
    runtime: Runtime = import_module(f"extensions.runtimes.{name}.runtime").runtime
    return runtime


def runtime_of(manifest: Manifest) -> Runtime:
    return runtime_named("mcp" if manifest.protocol == "mcp" else manifest.tier)


async def beat() -> None:
    for name in NAMES:
        await runtime_named(name).beat()


async def stop() -> None:
    for name in NAMES:
        await runtime_named(name).stop()
