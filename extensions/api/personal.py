"""A user's extensions."""

import mimetypes

from django.http import HttpResponse
from django.urls import include, path
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel, Field, StrictBool
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from extensions import personal, registry, storage
from extensions.api import shapes
from extensions.api.packages import PARSERS, PackageForm, package_in
from extensions.claims import claims_of
from extensions.errors import ConsentRequired
from extensions.manifest import Manifest, manifest_schema
from extensions.models import Extension, Policy, ReleaseFile
from switchboard.accounts.auth import user_of
from switchboard.core.errors import NotFound
from switchboard.core.jsonio import JsonObject, clean_text
from switchboard.core.rest import page_of
from switchboard.core.shapes import validated


class InstallForm(PackageForm):
    consent = serializers.BooleanField(default=False, help_text="The user has seen what it asks for.")


class Preferences(BaseModel, extra="forbid"):
    is_enabled: StrictBool | None = None
    settings: JsonObject = Field({}, description="Only those that change. Null restores the default.")


class StoredValues(BaseModel):
    values: JsonObject


class StorageChanges(StoredValues):
    writer: str = Field("", max_length=100, description="Comes back in the extension.storage event.")
    revisions: dict[str, str | None] = Field(
        {},
        max_length=2 * storage.MAX_KEYS,
        description="By key, the `revision` field that its stored value must have, or null for none.",
    )


class FaultReport(BaseModel):
    message: str = Field(min_length=1, max_length=2000)


class Extensions(APIView):
    parser_classes = PARSERS

    @extend_schema(
        parameters=[OpenApiParameter("tier"), OpenApiParameter("all", bool)], responses=shapes.ExtensionPage
    )
    def get(self, request: Request) -> Response:
        """The extensions that run for you, dependencies first. `all=true` adds those that do not."""
        query = request.query_params
        look_up = registry.installed_for if query.get("all") == "true" else registry.running_for
        found = [
            each for each in look_up(user_of(request).pk) if query.get("tier") in (None, each.manifest.tier)
        ]
        return Response(page_of([shapes.describe(each) for each in found]))

    @extend_schema(request=InstallForm, responses={201: shapes.Extension})
    def post(self, request: Request) -> Response:
        """Install or update an extension for yourself."""
        user = user_of(request)
        package, fields = package_in(request, InstallForm)
        if not fields["consent"]:
            personal.check_installable(user, package)
            asked = "; ".join(claims_of(package.manifest)) or _("nothing")
            raise ConsentRequired(
                _("Send consent=true to accept what this extension can do: {asked}.").format(asked=asked)
            )
        personal.install(user, package)
        return Response(shapes.describe(registry.installed_named(user.pk, package.manifest.id)), 201)


class Previews(APIView):
    parser_classes = PARSERS

    @extend_schema(request=PackageForm, responses=shapes.Preview)
    def post(self, request: Request) -> Response:
        """Check a package and say what it asks for, without installing it."""
        package, _unused = package_in(request)
        personal.check_installable(user_of(request), package)
        own = Extension.objects.filter(owner=user_of(request), slug=package.manifest.id).first()
        before = own.release.manifest if own and own.release else None
        needs_review = Policy.current().user_installs == Policy.UserInstalls.REVIEW
        return Response(shapes.preview(package.manifest, before, needs_review=needs_review))


class OwnExtension(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Uninstall an extension of your own, with its settings and stored data."""
        personal.uninstall(user_of(request), clean_text(id))
        return Response(status=204)


class ManifestView(APIView):
    @extend_schema(responses=Manifest)
    def get(self, request: Request, id: str) -> Response:
        """The running release's manifest, with its defaults filled in."""
        return Response(registry.installed_named(user_of(request).pk, id).manifest.model_dump())


class ManifestSchema(APIView):
    authentication_classes = permission_classes = ()

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """The JSON Schema of manifest.json, for editors."""
        return Response(manifest_schema())


class Asset(APIView):
    @extend_schema(parameters=[OpenApiParameter("release")], responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: str, path: str) -> HttpResponse:
        """A file of the running release. With `release`, of that one only, and cacheable for good."""
        release = registry.running_named(user_of(request).pk, id).release
        pinned = request.query_params.get("release")
        file = ReleaseFile.objects.filter(release=release, path=clean_text(path)).first()
        if file is None or pinned not in (None, release.digest):
            raise NotFound("file")
        # Only what may run in the page is typed as such, since the page's policy trusts our origin.
        kind = mimetypes.guess_type(file.path)[0] or "application/octet-stream"
        if kind.endswith(("javascript", "/css")) and "page:full" not in release.manifest.permissions:
            kind = "text/plain"
        headers = {
            "Content-Type": f"{kind}; charset=utf-8" if kind.startswith("text/") else kind,
            "Cache-Control": "private, max-age=31536000, immutable" if pinned else "private, no-cache",
            # Opening an HTML or SVG file directly must run nothing on our origin.
            "Content-Security-Policy": "sandbox; default-src 'none'",
        }
        return HttpResponse(bytes(file.content), headers=headers)


class SettingsView(APIView):
    @extend_schema(request=Preferences, responses=shapes.Extension)
    def post(self, request: Request, id: str) -> Response:
        """Switch an extension on or off for yourself, or change your settings. All is saved, or nothing."""
        user, changes = user_of(request), validated(Preferences, request.data)
        personal.set_preferences(user, id, is_enabled=changes.is_enabled, settings=changes.settings)
        return Response(shapes.describe(registry.installed_named(user.pk, id)))


class Storage(APIView):
    @extend_schema(responses=StoredValues)
    def get(self, request: Request, id: str) -> Response:
        """What the extension keeps for you."""
        return Response({"values": storage.read(user_of(request), id)})

    @extend_schema(request=StorageChanges, responses={204: None})
    def post(self, request: Request, id: str) -> Response:
        """Set keys. Null removes one. If any of `revisions` differs, nothing is set (409)."""
        changes = validated(StorageChanges, request.data)
        storage.write(
            user_of(request), id, changes.values, writer=changes.writer, revisions=changes.revisions
        )
        return Response(status=204)


class Faults(APIView):
    @extend_schema(request=FaultReport, responses={204: None})
    def post(self, request: Request, id: str) -> Response:
        """Report an error, for the admin to see."""
        personal.report_fault(user_of(request), id, validated(FaultReport, request.data).message)
        return Response(status=204)


urlpatterns = [
    path("extensions", Extensions.as_view()),
    path("", include("extensions.api.records")),
    path("extension-previews", Previews.as_view()),
    path("manifest.schema.json", ManifestSchema.as_view()),
    path("extensions/<str:id>", OwnExtension.as_view()),
    path("extensions/<str:id>/manifest", ManifestView.as_view()),
    path("extensions/<str:id>/assets/<path:path>", Asset.as_view()),
    path("extensions/<str:id>/settings", SettingsView.as_view()),
    path("extensions/<str:id>/storage", Storage.as_view()),
    path("extensions/<str:id>/errors", Faults.as_view()),
]
