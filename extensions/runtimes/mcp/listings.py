"""What a server lists now, against what was reviewed. The difference becomes a pending release."""

import json
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from extensions import releases
from extensions.manifest import Manifest, ToolSection
from extensions.models import Extension, McpListing, Release
from extensions.package import MANIFEST, Package
from extensions.runtimes.mcp.declared import MAX_TOOLS, fingerprint
from switchboard.core import config

ACTOR = "(its server)"
# Nothing checks a user's listing while they are away, so it must not withdraw a tool for good.
USER_LISTING_LIFE = timedelta(minutes=15)


@dataclass(frozen=True)
class Listing:
    tools: list[ToolSection]
    left_out: list[str]

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        return {tool.name: fingerprint(tool) for tool in self.tools}


def _stored(extension_id: UUID, user_id: UUID | None) -> QuerySet[McpListing]:
    whose = Q(user=user_id) if user_id else Q(user__isnull=True)
    return McpListing.objects.filter(whose, extension=extension_id)


def last_listed(extension_id: UUID, user_id: UUID | None) -> dict[str, str] | None:
    return _stored(extension_id, user_id).values_list("fingerprints", flat=True).first()


@transaction.atomic
def record(extension_id: UUID, user_id: UUID | None, listing: Listing) -> Release | None:
    """Withdraw what differs from the running release. Return the release that would bring it back."""
    extension = Extension.objects.select_for_update().filter(pk=extension_id).first()
    if not (extension and extension.release):
        return None
    row = _stored(extension_id, user_id).first() or McpListing(extension=extension, user_id=user_id)
    if row.fingerprints != listing.fingerprints:
        config.changed()
    superseded = row.proposal_id
    row.fingerprints = listing.fingerprints
    row.proposal = _propose(extension, extension.release, listing, is_whole=user_id is None)
    row.save()
    # Or a description with the time in it would fill the review list.
    if superseded and not McpListing.objects.filter(proposal=superseded).exists():
        extension.releases.filter(pk=superseded, review=Release.Review.PENDING).delete()
    return row.proposal


def forget_old() -> None:
    old = McpListing.objects.filter(user__isnull=False, listed_at__lt=timezone.now() - USER_LISTING_LIFE)
    if old.filter(fingerprints__isnull=False).update(fingerprints=None):
        config.changed()


def package_of(manifest: Manifest, files: dict[str, bytes]) -> Package:
    text = json.dumps(manifest.model_dump(exclude_defaults=True), indent=2, ensure_ascii=False)
    return Package(manifest, {**files, MANIFEST: text.encode()})


def _propose(extension: Extension, running: Release, listing: Listing, *, is_whole: bool) -> Release | None:
    reviewed = {tool.name: tool for tool in running.manifest.tools}
    changed = {
        tool.name: tool.model_copy(update={"timeout": reviewed.get(tool.name, tool).timeout})
        for tool in listing.tools
        if tool.name not in reviewed or fingerprint(reviewed[tool.name]) != listing.fingerprints[tool.name]
    }
    if not changed:
        return None
    # One user may be shown fewer tools than another.
    kept = {name: tool for name, tool in reviewed.items() if name in listing.fingerprints or not is_whole}
    tools = sorted(list((kept | changed).values())[:MAX_TOOLS], key=lambda tool: tool.name)
    package = package_of(running.manifest.model_copy(update={"tools": tools}), running.read_files())
    if known := extension.releases.filter(digest=package.digest).first():
        return known
    release = releases.store(extension, package)
    unusable = f". Left out, as unusable or too many: {', '.join(listing.left_out[:50])}"
    detail = f"{release}, for {', '.join(changed)}{unusable if listing.left_out else ''}"
    releases.log(extension, ACTOR, "asked for review of", detail)
    return release
