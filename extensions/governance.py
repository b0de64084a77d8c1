"""What an admin does to extensions. The Django admin, REST and the commands all call these.

`actor` is the name that goes in the log.
"""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from extensions import releases
from extensions.claims import added_claims
from extensions.models import Extension, Policy, Preference, Release
from extensions.package import Package, read_path
from extensions.runtimes.sidecar.entry import Command
from extensions.settings import Settings
from switchboard.core import config, language
from switchboard.core.errors import Conflict, Invalid, NotFound

BUNDLED = Path(__file__).with_name("bundled")
COMMAND_LINE = "(command line)"


def announce_change() -> None:
    """Have every open tab look at its extensions again."""
    if not Policy.objects.update(revision=F("revision") + 1):
        Policy.objects.get_or_create(pk=1, defaults={"revision": 1})
    config.changed()


def _record(extension: Extension | str, actor: str, action: str, detail: object = "") -> None:
    releases.log(extension, actor, action, detail)
    announce_change()


def _locked(extension: Extension) -> Extension:
    if found := Extension.objects.select_for_update().filter(pk=extension.pk).first():
        return found
    raise NotFound("extension")


@transaction.atomic
def upload(package: Package, actor: str, *, is_bundled: bool = False) -> Release:
    """An update that asks for nothing more runs at once. Any other release waits for `approve`."""
    extension, _unused = Extension.objects.select_for_update().get_or_create(
        slug=package.manifest.id, owner=None, defaults={"is_enabled": package.manifest.enabled}
    )
    release = releases.store(extension, package, is_bundled=is_bundled)
    _record(extension, actor, "uploaded", release)
    running = extension.release
    # No translation may decide what needs a review.
    with language.in_english():
        asks_for_no_more = running and not added_claims(release.manifest, running.manifest)
    if (
        release.review != Release.Review.REJECTED
        and asks_for_no_more
        # Nothing confines a command, so its code is itself what an admin approves.
        and not isinstance(release.manifest.sidecar, Command)
    ):
        return approve(release, actor)
    return release


@transaction.atomic
def approve(release: Release, actor: str) -> Release:
    """Make it the running release. For one that ran before, this is a rollback."""
    release.extension = extension = _locked(release.extension)
    running = extension.release
    if running == release and running.review == Release.Review.APPROVED:
        return running
    action = "rolled back to" if release.review == Release.Review.APPROVED else "approved"
    release.review = Release.Review.APPROVED
    release.save(update_fields=["review"])
    if not extension.owner_id and running is None and not _needs_chosen_audience(release):
        extension.is_for_everyone = not extension.groups.exists()
        extension.save(update_fields=["is_for_everyone"])
    releases.activate(release)
    _record(extension, actor, action, release)
    return release


def _needs_chosen_audience(release: Release) -> bool:
    """Whoever has an extension can use its admin's secret. One that depends on it is no use to the rest."""
    needed = Extension.objects.filter(slug__in=release.manifest.dependencies, owner=None)
    involved = [release, *(each.release for each in needed if each.release)]
    return any(each.manifest.uses_admin_secret for each in involved)


@transaction.atomic
def reject(release: Release, actor: str) -> None:
    extension = _locked(release.extension)
    if extension.release == release and not extension.owner_id:
        raise Conflict(_("This release is running. Roll back or disable the extension instead."))
    release.review = Release.Review.REJECTED
    release.save(update_fields=["review"])
    _record(extension, actor, "rejected", release)


@transaction.atomic
def set_enabled(extension: Extension, actor: str, is_enabled: bool) -> None:
    if Extension.objects.filter(pk=extension.pk).exclude(is_enabled=is_enabled).update(is_enabled=is_enabled):
        _record(extension, actor, "enabled" if is_enabled else "disabled")


@transaction.atomic
def set_audience(
    extension: Extension, actor: str, *, is_system: bool, is_for_everyone: bool, groups: Collection[Group]
) -> None:
    extension = _locked(extension)
    if (extension.is_system, extension.is_for_everyone, set(extension.groups.all())) == (
        is_system,
        is_for_everyone,
        set(groups),
    ):
        return
    if extension.owner_id:
        raise Invalid(_("A user's own extension is for that user alone."))
    extension.is_system, extension.is_for_everyone = is_system, is_for_everyone
    extension.save(update_fields=["is_system", "is_for_everyone"])
    extension.groups.set(groups)
    _record(extension, actor, "set the audience", audience_of(extension))


def audience_of(extension: Extension) -> str:
    if extension.owner_id:
        return f"{extension.owner} alone"
    if extension.is_system or extension.is_for_everyone:
        return "pushed to all" if extension.is_system else "offered to all"
    return ", ".join(group.name for group in extension.groups.all()) or "nobody"


@transaction.atomic
def change_settings(extension: Extension, actor: str, changes: Mapping[str, Any]) -> None:
    extension = _locked(extension)
    if not changes:
        return
    if not (release := extension.release):
        raise Conflict(_("Approve a release before filling in its settings."))
    Settings(release.manifest, extension, Preference()).change("admin", changes)
    extension.save(update_fields=["settings", "secrets"])
    releases.drop_unbound_secrets(extension, release)
    _record(extension, actor, "changed settings", ", ".join(changes))


def can_uninstall(extension: Extension) -> bool:
    return not (extension.release and extension.release.is_bundled)


@transaction.atomic
def uninstall(extension: Extension, actor: str) -> None:
    """Its releases, and every user's settings and stored data, go with it."""
    if not can_uninstall(extension):
        raise Conflict(_("A bundled extension would come back at the next start. Disable it instead."))
    extension.delete()
    # Last, as in every action: two that took their locks in different orders would deadlock.
    _record(extension, actor, "uninstalled")


@transaction.atomic
def set_policy(user_installs: str, actor: str) -> None:
    _record("(all)", actor, "set the install policy", user_installs)
    Policy.objects.update(user_installs=user_installs)


@transaction.atomic
def install(package: Package, actor: str = COMMAND_LINE, *, is_bundled: bool = False) -> Release:
    """Upload and approve in one step. An extension that was disabled stays so."""
    return approve(upload(package, actor, is_bundled=is_bundled), actor)


def seed_bundled() -> list[Release]:
    """Install or update the bundled extensions. An admin's rollback or own release stays in place."""
    folders = [path.parent for path in sorted(BUNDLED.glob("*/manifest.json"))]
    packages = [read_path(folder, is_checked=True) for folder in folders if _is_built(folder)]
    packages.sort(key=lambda package: bool(package.manifest.dependencies))
    return [install(package, "(bundled)", is_bundled=True) for package in packages if _is_due(package)]


def _is_built(folder: Path) -> bool:
    """A checkout can serve the API before its front end is built."""
    return (folder / "vendor").exists() or not (folder / "src").exists()


def _is_due(package: Package) -> bool:
    extension = Extension.objects.filter(slug=package.manifest.id, owner=None).first()
    if extension is None:
        return True
    return not can_uninstall(extension) and not extension.releases.filter(digest=package.digest).exists()
