import mimetypes
from urllib.parse import quote
from uuid import UUID

from django.conf import settings
from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from extensions.manifest import Manifest
from extensions.models import ReleaseFile
from extensions.registry import Running, running_for, running_named
from switchboard.accounts.auth import user_of
from switchboard.core.errors import NotFound
from switchboard.core.jsonio import JsonObject, clean_text
from switchboard.core.rest import page_of


class Extension(BaseModel):
    id: str
    release: str
    is_system: bool
    entry_url: str
    manifest: Manifest
    settings: JsonObject


class ExtensionPage(BaseModel):
    results: list[Extension]
    next_cursor: None


def describe_extensions(user_id: UUID) -> list[JsonObject]:
    return [_describe(running).model_dump() for running in running_for(user_id)]


def _describe(running: Running) -> Extension:
    manifest = running.manifest
    assets = f"{settings.BASE_PATH}/api/v1/extensions/{manifest.id}/assets"
    return Extension(
        id=manifest.id,
        release=running.digest,
        is_system=running.is_system,
        entry_url=f"{assets}/{quote(manifest.entry)}?release={running.digest}",
        manifest=manifest,
        settings={name: setting.default for name, setting in manifest.settings.items()},
    )


class Extensions(APIView):
    @extend_schema(parameters=[OpenApiParameter("tier")], responses=ExtensionPage)
    def get(self, request: Request) -> Response:
        """The extensions that are on for you."""
        tier = request.query_params.get("tier")
        extensions = describe_extensions(user_of(request).pk)
        return Response(page_of([each for each in extensions if tier in (None, each["manifest"]["tier"])]))


class ManifestView(APIView):
    @extend_schema(responses=Manifest)
    def get(self, request: Request, id: str) -> Response:
        """The running release's manifest, with its defaults filled in."""
        return Response(running_named(user_of(request).pk, id).manifest.model_dump())


class Asset(APIView):
    @extend_schema(parameters=[OpenApiParameter("release")], responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: str, path: str) -> HttpResponse:
        """A file of the running release. With `release`, of that one only, and cacheable for good."""
        running = running_named(user_of(request).pk, id)
        pinned = request.query_params.get("release")
        file = ReleaseFile.objects.filter(release=running.release_id, path=clean_text(path)).first()
        if file is None or pinned not in (None, running.digest):
            raise NotFound("file")
        headers = {
            "Content-Type": mimetypes.guess_type(file.path)[0] or "application/octet-stream",
            "Cache-Control": "private, max-age=31536000, immutable" if pinned else "private, no-cache",
            # Opening an HTML or SVG file directly must run nothing on our origin.
            "Content-Security-Policy": "sandbox; default-src 'none'",
        }
        return HttpResponse(bytes(file.content), headers=headers)


urlpatterns = [
    path("extensions", Extensions.as_view()),
    path("extensions/<str:id>/manifest", ManifestView.as_view()),
    path("extensions/<str:id>/assets/<path:path>", Asset.as_view()),
]
