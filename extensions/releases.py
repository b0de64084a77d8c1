"""Stores releases and makes one the running one, for admins and users alike."""

from uuid import UUID

from django.db import transaction

from extensions.models import Extension, Fault, Preference, Release, ReleaseFile, Step
from extensions.package import Package
from extensions.settings import Settings
from switchboard.core import config

FAULTS_KEPT_PER_USER = 20


def log(extension: Extension | str, actor: str, action: str, detail: object = "") -> None:
    Step.objects.create(extension=str(extension), actor=actor, action=action, detail=str(detail))


def set_trouble(extension_id: UUID, trouble: str) -> None:
    if Extension.objects.filter(pk=extension_id).exclude(trouble=trouble).update(trouble=trouble):
        config.changed()


@transaction.atomic
def record_fault(release: Release, user_id: UUID | None, message: str) -> None:
    """A repeat replaces the earlier one."""
    # A call can fail just as its extension is uninstalled.
    if not Extension.objects.select_for_update(no_key=True).filter(pk=release.extension_id).exists():
        return
    faults = Fault.objects.filter(extension=release.extension_id, user=user_id)
    faults.filter(message=message).delete()
    faults.create(
        extension_id=release.extension_id, user_id=user_id, version=release.version, message=message
    )
    oldest = faults.order_by("-pk").values_list("pk", flat=True)[FAULTS_KEPT_PER_USER:]
    faults.filter(pk__in=list(oldest)).delete()


def store(extension: Extension, package: Package, *, is_bundled: bool = False) -> Release:
    """The same files are the same release, which keeps its review."""
    release, is_new = extension.releases.get_or_create(
        digest=package.digest,
        defaults={
            "version": package.manifest.version,
            "manifest_json": package.manifest.model_dump_json(),
            "is_bundled": is_bundled,
        },
    )
    if is_new:
        files = package.files.items()
        ReleaseFile.objects.bulk_create(ReleaseFile(release=release, path=p, content=c) for p, c in files)
    return release


def activate(release: Release) -> None:
    release.extension.release = release
    release.extension.save(update_fields=["release"])
    drop_unbound_secrets(release.extension, release)


def drop_unbound_secrets(extension: Extension, release: Release) -> None:
    """A new release or an admin's setting can change the address of anyone's secret."""
    if Settings(release.manifest, extension, Preference()).drop_unbound_secrets(extension):
        extension.save(update_fields=["secrets"])
    for preference in extension.preferences.exclude(secrets={}).select_for_update():
        if Settings(release.manifest, extension, preference).drop_unbound_secrets(preference):
            preference.save(update_fields=["secrets"])
