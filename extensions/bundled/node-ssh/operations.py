"""The tools."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from inventory import Failure, Host, read_inventory
from remote import Finished, read_access, run

PAGE = 25
READ_SECONDS, CHANGE_SECONDS = 30, 840
# A last - or + would turn apt's "install" into another action, so only a ++, as in g++, may end one.
PACKAGE = re.compile(r"[A-Za-z0-9]([A-Za-z0-9+._:=~-]*([A-Za-z0-9]|\+\+))?")
SERVICE = re.compile(r"[A-Za-z0-9][A-Za-z0-9@._:-]*")
PROGRAM = re.compile(r"[^-=][^=]*")

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Fleet:
    hosts: dict[str, Host]
    settings: Json
    secrets: Json

    async def run(
        self, node: str, *words: str, seconds: int = READ_SECONDS, as_root: bool = False
    ) -> Finished:
        if not (host := self.hosts.get(node)):
            raise Failure(f"{node} is not among the hosts that an admin has listed.")
        if any("\0" in word for word in words):
            raise Failure("An argument cannot hold a NUL character.")
        keys = self.secrets["private_key"], self.secrets["passphrase"], self.settings["known_hosts"] or ""
        sudo = ["sudo", "-n", "--"] if as_root and host.username != "root" else []
        return await run(host, await asyncio.to_thread(read_access, *keys), [*sudo, *words], seconds)


def _script(name: str, *arguments: str) -> list[str]:
    text = (Path(__file__).with_name("scripts") / f"{name}.sh").read_text()
    return ["env", "LC_ALL=C", "sh", "-c", text, name, *arguments]


def _checked(pattern: re.Pattern[str], kind: str, *names: str) -> tuple[str, ...]:
    for name in names:
        if not pattern.fullmatch(name):
            raise Failure(f"{name!r} is not the name of a {kind}.")
    return names


def _succeeded(finished: Finished) -> str:
    output = f"{finished.stdout}{finished.stderr}".strip()
    if finished.status != 0:
        raise Failure(f"It failed with status {finished.status}.\n{output}")
    return output


async def node_list(fleet: Fleet, args: Json) -> Json:
    wanted, offset = args.get("search", "").lower(), int(args.get("offset", 0))
    names = [name for name in fleet.hosts if wanted in name.lower()]
    return {"total": len(names), "nodes": names[offset : offset + PAGE]}


async def node_metrics(fleet: Fleet, args: Json) -> list[Json]:
    async def measure(node: str) -> Json:
        try:
            return {"node": node, **await _metrics(fleet, node)}
        except Failure as failure:
            return {"node": node, "error": str(failure)}

    return await asyncio.gather(*map(measure, args["nodes"]))


async def _metrics(fleet: Fleet, node: str) -> Json:
    output = _succeeded(await fleet.run(node, *_script("metrics"), seconds=10))
    found = {name: float(value) for name, value in re.findall(r"^(\w+) (\d+(?:\.\d+)?)$", output, re.M)}
    try:
        return {
            "cpus": int(found["cpus"]),
            "load": found["load"],
            "memory_percent": round(100 - 100 * found["available"] / found["memory"]),
            "root_disk_percent": int(found["disk"]),
            "uptime_seconds": int(found["uptime"]),
        }
    except KeyError, ZeroDivisionError:
        raise Failure(f"{node} did not report as Linux does: {output[:300]}") from None


async def node_diagnose(fleet: Fleet, args: Json) -> Json:
    node = args["node"]
    metrics = await _metrics(fleet, node)
    _, *parts = re.split(r"^## (.+)\n", (await fleet.run(node, *_script("diagnose"))).stdout, flags=re.M)
    report = {title: text.rstrip() for title, text in zip(parts[::2], parts[1::2], strict=True)}
    return {"node": node, **metrics, "report": report}


async def node_packages(fleet: Fleet, args: Json) -> str:
    if names := _checked(PACKAGE, "package", *args.get("packages", [])):
        # It fails if any is not installed, and says which.
        finished = await fleet.run(args["node"], *_script("packages", "installed", *names))
        return f"{finished.stdout}{finished.stderr}".strip()
    upgradable = _succeeded(await fleet.run(args["node"], *_script("packages", "upgradable")))
    return upgradable or "Nothing can be upgraded, as of the host's last refresh of its package lists."


async def node_package_change(fleet: Fleet, args: Json) -> str:
    words = _script("packages", args["action"], *_checked(PACKAGE, "package", *args["packages"]))
    return _succeeded(await fleet.run(args["node"], *words, seconds=CHANGE_SECONDS, as_root=True)) or "Done."


async def node_service(fleet: Fleet, args: Json) -> str:
    words = ["systemctl", args["action"], "--", *_checked(SERVICE, "service", args["service"])]
    return _succeeded(await fleet.run(args["node"], *words, seconds=120, as_root=True)) or "Done."


async def node_run(fleet: Fleet, args: Json) -> Json:
    _checked(PROGRAM, "program", args["command"][0])
    seconds, as_root = int(args.get("timeout_seconds", 60)), args.get("as_root", False)
    return asdict(await fleet.run(args["node"], *args["command"], seconds=seconds, as_root=as_root))


TOOLS: dict[str, Callable[[Fleet, Json], Awaitable[Any]]] = {
    tool.__name__: tool
    for tool in (
        node_list,
        node_metrics,
        node_diagnose,
        node_packages,
        node_package_change,
        node_service,
        node_run,
    )
}


async def perform(call: Json) -> Any:
    settings = call["settings"]
    hosts = read_inventory(settings["hosts"] or "", settings["username"] or "root")
    return await TOOLS[call["tool"]](Fleet(hosts, settings, call["secrets"]), call["args"])
