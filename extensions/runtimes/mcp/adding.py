"""Adds what an admin pasted. Each server is tried first, so that a mistake leaves nothing behind."""

import asyncio
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from extensions import governance
from extensions.errors import InvalidPackage
from extensions.manifest import Manifest, OAuthSection, read_manifest
from extensions.models import Extension, Release
from extensions.runtimes.mcp import listings, pasted
from extensions.runtimes.mcp.address import Address, NeedsCredentials, Unreachable
from extensions.runtimes.mcp.listings import Listing
from extensions.runtimes.mcp.pool import load_client
from switchboard.core import db, jsonio
from switchboard.core.errors import Conflict, Invalid, SwitchboardError


@dataclass(frozen=True, slots=True)
class Added:
    name: str
    error: str | None = None
    extension: Extension | None = None
    # The one that holds its tools.
    release: Release | None = None
    needs_sign_in: bool = False

    @property
    def problem(self) -> str:
        return f"{self.name}: {self.error}" if self.name else str(self.error)


async def add_servers(text: str, name: str, actor: str, *, approve: bool = False) -> list[Added]:
    """One that fails does not hold back the others."""
    entries = await asyncio.to_thread(pasted.entries_in, text)
    if name and len(entries) > 1:
        raise Invalid(_("A name goes with one server. These are named in the JSON."))
    await load_client()
    return await asyncio.gather(*(_add(name or key, each, actor, approve) for key, each in entries.items()))


async def _add(name: str, entry: Any, actor: str, approve: bool) -> Added:
    try:
        draft = await asyncio.to_thread(pasted.draft_of, name, entry)
        name, manifest = draft.name, _manifest_of(draft)
        await db.read(_check_free, manifest)
        listing = None
        if manifest.enabled:
            manifest, listing = await _try(manifest, draft.values)
        return await db.write(_install, manifest, draft.values, listing, actor, approve)
    except (SwitchboardError, Unreachable) as error:
        return Added(name, str(error))


def _manifest_of(draft: pasted.Draft) -> Manifest:
    try:
        manifest = read_manifest(jsonio.dumps(draft.fields).encode())
    except InvalidPackage as error:
        raise Invalid("; ".join(error.message.splitlines()[1:])) from None
    for name, setting in manifest.settings.items():
        if problem := setting.problem_with(draft.values[name]):
            raise Invalid(f"{setting.label} {problem}.")
    return manifest


def _check_free(manifest: Manifest) -> None:
    if Extension.objects.filter(slug=manifest.id, owner=None).exists():
        raise Conflict(
            _("There is already an extension {id}. Give this one another name.").format(id=manifest.id)
        )


async def _try(manifest: Manifest, values: dict[str, str]) -> tuple[Manifest, Listing | None]:
    """A server that asks for credentials, and was given none, is taken to want OAuth."""
    from extensions.runtimes.mcp.client import oauth
    from extensions.runtimes.mcp.client.link import Link

    address = Address.of(manifest, {name: value for name, value in values.items() if value})
    link = Link(address)
    try:
        listing = await link.listing()
        if not address.oauth:
            return manifest, listing
    except NeedsCredentials:
        if values and not address.oauth:
            raise
    finally:
        link.close()
        # A command may hold a port or a lock, and is about to be started again.
        await asyncio.wait([link.task])
    await oauth.check_offered(address)
    section = manifest.mcp.model_copy(update={"oauth": address.oauth or OAuthSection()})
    return manifest.model_copy(update={"mcp": section}), None


@transaction.atomic
def _install(
    manifest: Manifest, values: dict[str, str], listing: Listing | None, actor: str, approve: bool
) -> Added:
    """The address is the admin's own, so it needs no review. The tools are the server's, and do."""
    _check_free(manifest)
    extension = governance.install(listings.package_of(manifest, {}), actor).extension
    governance.change_settings(extension, actor, values)
    release = listings.record(extension.pk, None, listing) if listing else None
    if release and approve:
        release = governance.approve(release, actor)
    extension.refresh_from_db()
    return Added(manifest.name, None, extension, release, manifest.mcp.oauth is not None)
