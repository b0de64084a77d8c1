"""Puts extensions after those that they depend on, and says why one cannot run."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from django.utils.translation import gettext as _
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
                problems[name], graph[name] = (
                    _("Its dependencies form a cycle: {names}.").format(names=" → ".join(cycle)),
                    [],
                )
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
            return _("It needs {name} {versions}, which is not installed or is switched off.").format(
                name=name, versions=versions
            )
        if Version(manifests[name].version) not in NpmSpec(versions):
            return _("It needs {name} {versions}, and the version here is {version}.").format(
                name=name, versions=versions, version=manifests[name].version
            )
        if problems[name]:
            return _("It needs {name}, which cannot run.").format(name=name)
    return None
