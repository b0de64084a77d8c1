"""The server's extensions, for admins. Users' own are governed in the Django admin."""

from typing import Literal

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from extensions import governance
from extensions.api.packages import PARSERS, PackageForm, package_in
from extensions.claims import added_claims, claims_of
from extensions.models import Extension, Preference, Release
from extensions.settings import Settings
from switchboard.accounts.auth import IsAdmin, user_of
from switchboard.core.errors import Invalid, NotFound
from switchboard.core.jsonio import JsonObject, clean_text
from switchboard.core.rest import page_of
from switchboard.core.shapes import validated


class UploadForm(PackageForm):
    approve = serializers.BooleanField(default=False, help_text="Approve whatever it asks for.")


class ReleaseSummary(BaseModel):
    digest: str
    version: str
    review: Literal["pending", "approved", "rejected"]
    claims: list[str]
    added_claims: list[str]


class SharedExtension(BaseModel):
    id: str
    release: str | None = Field(description="The digest of the running release.")
    releases: list[ReleaseSummary]
    is_enabled: bool
    is_system: bool
    is_for_everyone: bool
    groups: list[str]
    settings: JsonObject
    secrets: dict[str, bool]


class SharedExtensionPage(BaseModel):
    results: list[SharedExtension]
    next_cursor: None


class Changes(BaseModel, extra="forbid", strict=True):
    release: str | None = Field(None, description="A digest to approve, or to roll back to.")
    reject: str | None = Field(None, description="A digest to reject.")
    is_enabled: bool | None = None
    is_system: bool | None = None
    is_for_everyone: bool | None = None
    groups: list[str] | None = Field(None, description="Names.")
    settings: JsonObject = {}


def _described(extensions: QuerySet[Extension]) -> list[JsonObject]:
    releases = Prefetch("releases", Release.objects.defer("manifest_json").order_by("-created_at"))
    whole = extensions.select_related("release").defer("release__manifest_json")
    return [_as_json(each) for each in whole.prefetch_related(releases, "groups")]


def _describe(extension: Extension) -> JsonObject:
    """As it is stored now."""
    return _described(Extension.objects.filter(pk=extension.pk))[0]


def _as_json(extension: Extension) -> JsonObject:
    running = extension.release.manifest if extension.release else None
    settings = Settings(running, extension, Preference()) if running else None
    for_admins = (
        {name for name, each in running.settings.items() if each.scope == "admin"} if running else set()
    )
    return {
        "id": extension.slug,
        "release": extension.release.digest if extension.release else None,
        "releases": [
            {
                "digest": release.digest,
                "version": release.version,
                "review": release.review,
                "claims": claims_of(release.manifest),
                "added_claims": added_claims(release.manifest, running),
            }
            for release in extension.releases.all()
        ],
        "is_enabled": extension.is_enabled,
        "is_system": extension.is_system,
        "is_for_everyone": extension.is_for_everyone,
        "groups": [group.name for group in extension.groups.all()],
        "settings": {k: v for k, v in settings.values().items() if k in for_admins} if settings else {},
        "secrets": {k: v for k, v in settings.secrets_set().items() if k in for_admins} if settings else {},
    }


def _shared(slug: str) -> Extension:
    if extension := Extension.objects.filter(slug=clean_text(slug), owner=None).first():
        return extension
    raise NotFound("extension")


def _release(extension: Extension, digest: str) -> Release:
    if release := extension.releases.filter(digest=digest).first():
        return release
    raise NotFound("release")


def _groups(names: list[str]) -> list[Group]:
    groups = list(Group.objects.filter(name__in=names))
    if unknown := set(names) - {group.name for group in groups}:
        raise Invalid(_("groups: There is no group named {names}.").format(names=", ".join(sorted(unknown))))
    return groups


class SharedExtensions(APIView):
    permission_classes = [IsAdmin]
    parser_classes = PARSERS

    @extend_schema(responses=SharedExtensionPage, operation_id="admin_extensions_list")
    def get(self, request: Request) -> Response:
        """The server's extensions, with their releases."""
        return Response(page_of(_described(Extension.objects.filter(owner=None).order_by("slug"))))

    @extend_schema(request=UploadForm, responses={201: SharedExtension})
    def post(self, request: Request) -> Response:
        """Upload a release. Without `approve`, it runs only if it is an update that asks for nothing more."""
        package, fields = package_in(request, UploadForm)
        store = governance.install if fields["approve"] else governance.upload
        return Response(_describe(store(package, user_of(request).username).extension), 201)


class SharedExtensionDetail(APIView):
    permission_classes = [IsAdmin]

    @extend_schema(responses=SharedExtension)
    def get(self, request: Request, id: str) -> Response:
        """One of the server's extensions."""
        return Response(_describe(_shared(id)))

    @extend_schema(request=Changes, responses=SharedExtension)
    @transaction.atomic
    def put(self, request: Request, id: str) -> Response:
        """Approve, reject, roll back, switch, configure or choose the audience. What is left out stays."""
        extension, actor, changes = _shared(id), user_of(request).username, validated(Changes, request.data)
        if changes.release:
            governance.approve(_release(extension, changes.release), actor)
        if changes.reject:
            governance.reject(_release(extension, changes.reject), actor)
        if changes.is_enabled is not None:
            governance.set_enabled(extension, actor, changes.is_enabled)
        governance.change_settings(extension, actor, changes.settings)
        extension.refresh_from_db()
        # Naming groups means those groups, unless the request also says otherwise.
        keeps_reach = not changes.groups
        audience = {
            "is_system": extension.is_system and keeps_reach,
            "is_for_everyone": extension.is_for_everyone and keeps_reach,
        }
        audience |= changes.model_dump(include=set(audience), exclude_none=True)
        groups = list(extension.groups.all()) if changes.groups is None else _groups(changes.groups)
        governance.set_audience(extension, actor, groups=groups, **audience)
        return Response(_describe(extension))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Uninstall it, with every user's settings and stored data."""
        governance.uninstall(_shared(id), user_of(request).username)
        return Response(status=204)


urlpatterns = [
    path("admin/extensions", SharedExtensions.as_view()),
    path("admin/extensions/<str:id>", SharedExtensionDetail.as_view()),
]
