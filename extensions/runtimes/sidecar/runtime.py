"""The sidecar tier, over signed HTTP."""

import posixpath
from uuid import UUID

from extensions import hooks
from extensions.errors import InvalidPackage
from extensions.package import Package
from extensions.registry import Installed
from extensions.runtimes.base import Runtime, Verdict
from extensions.runtimes.sidecar import caches
from extensions.runtimes.sidecar.calls import SidecarTool, consult
from extensions.runtimes.sidecar.entry import Command, Image
from extensions.runtimes.sidecar.fleet import fleet
from switchboard.core.jsonio import JsonObject
from tools.protocol import Tool


class SidecarRuntime(Runtime):
    def check(self, package: Package) -> None:
        if problems := list(hooks.never_called(package.manifest)):
            raise InvalidPackage("\n".join(problems))
        match package.manifest.sidecar:
            case Image(name) if name in package.files or name.endswith((".py", ".js", ".sh")):
                raise InvalidPackage(
                    f"entry: {name} would be taken for a container image. "
                    f"To run the file, write ./{name}, or put its interpreter first, as in python main.py."
                )
            case Command(words):
                program, *arguments = words
                script = arguments[0] if program == "python" and arguments else ""
                file = program if program.startswith("./") else script if script.endswith(".py") else ""
                if file and not posixpath.isabs(file) and posixpath.normpath(file) not in package.files:
                    raise InvalidPackage(f"entry: {file} is not in the package.")

    def tools(self, installed: Installed) -> list[Tool]:
        return (
            [] if installed.extension.trouble else [SidecarTool(each, installed) for each in installed.tools]
        )

    async def hook(self, installed: Installed, user_id: UUID, event: str, data: JsonObject) -> Verdict:
        return await consult(installed, user_id, event, data)

    async def beat(self) -> None:
        fleet.beat()
        caches.beat()

    async def stop(self) -> None:
        await fleet.stop()


runtime = SidecarRuntime()
