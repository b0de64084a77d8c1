"""Puts extensions after those that they depend on, and says why one cannot run."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from semantic_version.base import NpmSpec, Version

from extensions.manifest import Manifest


def resolve(manifests: Mapping[str, Manifest]) -> dict[str, str | None]:
    """Each extension's problem, if it has one, in an order in which the rest can be started."""
    problems: dict[str, str | None] = {}
    graph = {name: list(manifest.dependencies) for name, manifest in sorted(manifests.items())}
    while True:
        try:
            order = list(TopologicalSorter(graph).static_order())
            break
        except CycleError as error:
            cycle = error.args[1][::-1]
            for name in cycle:
                problems[name], graph[name] = f"Its dependencies form a cycle: {' → '.join(cycle)}.", []
    for name in order:
        if name in manifests and name not in problems:
            problems[name] = _unmet(manifests[name], manifests, problems)
    return problems


def optional_among(manifest: Manifest, others: Mapping[str, Manifest]) -> list[str]:
    return [
        name
        for name, versions in manifest.optional_dependencies.items()
        if name in others and Version(others[name].version) in NpmSpec(versions)
    ]


def _unmet(
    manifest: Manifest, manifests: Mapping[str, Manifest], problems: dict[str, str | None]
) -> str | None:
    for name, versions in manifest.dependencies.items():
        if name not in manifests:
            return f"It needs {name} {versions}, which is not installed or is switched off."
        if Version(manifests[name].version) not in NpmSpec(versions):
            return f"It needs {name} {versions}, and the version here is {manifests[name].version}."
        if problems[name]:
            return f"It needs {name}, which cannot run."
    return None
