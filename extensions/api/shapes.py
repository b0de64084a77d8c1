"""Extensions as the API shows them."""

from urllib.parse import quote
from uuid import UUID

from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from extensions.claims import added_claims, claims_of, warning_for
from extensions.manifest import Manifest
from extensions.registry import Installed, running_for
from switchboard.core.jsonio import JsonObject


class Extension(BaseModel):
    id: str
    key: UUID = Field(description="Differs between two extensions that share an id. Names its local storage.")
    release: str
    is_system: bool
    is_own: bool
    is_enabled: bool
    problem: str | None = Field(description="Why it cannot run.")
    notice: str | None
    entry_url: str
    manifest: Manifest
    dependencies: list[str] = Field(description="Those that it has now, optional ones included.")
    claims: list[str]
    warning: str | None
    settings: JsonObject
    secrets: dict[str, bool] = Field(description="Which secrets have been filled in.")


class ExtensionPage(BaseModel):
    results: list[Extension]
    next_cursor: None


class Preview(BaseModel):
    manifest: Manifest
    claims: list[str]
    added_claims: list[str] = Field(description="Those that the release that it replaces did not make.")
    warning: str | None
    replaces: str | None
    needs_review: bool


def preview(manifest: Manifest, before: Manifest | None, *, needs_review: bool) -> JsonObject:
    return Preview(
        manifest=manifest,
        claims=claims_of(manifest),
        added_claims=added_claims(manifest, before),
        warning=warning_for(manifest),
        replaces=before.version if before else None,
        needs_review=needs_review,
    ).model_dump()


def describe(installed: Installed) -> JsonObject:
    manifest, extension, digest = installed.manifest, installed.extension, installed.release.digest
    assets = f"{settings.BASE_PATH}/api/v1/extensions/{manifest.id}/assets"
    waiting = None
    if extension.owner_id:
        waiting = extension.releases.exclude(pk=installed.release.pk).filter(review="pending").first()
    return Extension(
        id=manifest.id,
        key=extension.pk,
        release=digest,
        is_system=extension.is_system,
        is_own=extension.owner_id is not None,
        is_enabled=installed.is_switched_on,
        problem=installed.problem,
        notice=_("Version {version} awaits an admin's review.").format(version=waiting.version)
        if waiting
        else None,
        entry_url=f"{assets}/{quote(manifest.entry)}?release={digest}",
        manifest=manifest,
        dependencies=[*manifest.dependencies, *installed.optional],
        claims=claims_of(manifest),
        warning=warning_for(manifest),
        settings=installed.settings.values(),
        secrets=installed.settings.secrets_set(),
    ).model_dump()


def describe_running(user_id: UUID) -> list[JsonObject]:
    return [describe(running) for running in running_for(user_id)]
