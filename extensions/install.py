"""The one door through which a package becomes a running release."""

from pathlib import Path

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from extensions.models import Extension, Release, ReleaseFile
from extensions.package import Package, read_path

BUNDLED = Path(__file__).with_name("bundled")


@transaction.atomic
def install(package: Package, *, is_bundled: bool = False) -> Release:
    """Approve a package and make it the running release. An extension that was switched off stays off."""
    extension, _ = Extension.objects.get_or_create(slug=package.manifest.id, defaults={"is_system": True})
    release, is_new = extension.releases.get_or_create(
        digest=package.digest,
        defaults={
            "version": package.manifest.version,
            "manifest": package.manifest.model_dump_json(),
            "is_bundled": is_bundled,
            "approved_at": timezone.now(),
        },
    )
    if is_new:
        files = package.files.items()
        ReleaseFile.objects.bulk_create(ReleaseFile(release=release, path=p, content=c) for p, c in files)
    extension.release = release
    extension.save(update_fields=["release"])
    return release


def seed_bundled() -> list[Release]:
    """Install or update the bundled extensions, except where an admin has put their own in its place."""
    packages = [read_path(manifest.parent) for manifest in sorted(BUNDLED.glob("*/manifest.json"))]
    return [install(package, is_bundled=True) for package in packages if _is_due(package)]


def _is_due(package: Package) -> bool:
    running = Release.objects.filter(extension__slug=package.manifest.id, extension__release=F("pk")).first()
    return running is None or (running.is_bundled and running.digest != package.digest)
