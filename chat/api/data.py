"""Bringing history in, taking everything out, and leaving."""

from dataclasses import asdict
from uuid import UUID

from django.contrib import auth
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.urls import path
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.api.files import Download
from chat.archive import download
from chat.importers import supervisor, uploads
from chat.importers.report import Report
from chat.models import Import
from switchboard.accounts import leaving
from switchboard.accounts.auth import user_of
from switchboard.core import db
from switchboard.core.errors import Forbidden
from switchboard.core.jsonio import JsonObject


class ImportSerializer(serializers.ModelSerializer[Import]):
    report = serializers.SerializerMethodField(
        help_text="Progress from 0 to 1, counts, and what was skipped."
    )

    class Meta:
        model = Import
        fields = ["id", "name", "size", "received", "status", "report", "error", "created_at"]
        read_only_fields = ["received", "status", "error", "created_at"]
        extra_kwargs = {"size": {"min_value": 0}}

    def get_report(self, job: Import) -> JsonObject:
        return {**asdict(Report()), **job.report}

    def validate_size(self, size: int) -> int:
        if not size:
            raise serializers.ValidationError(_("The file is empty."))
        return size


class PieceQuery(serializers.Serializer[None]):
    offset = serializers.IntegerField(min_value=0, default=0)


class Confirmation(serializers.Serializer[None]):
    password = serializers.CharField(trim_whitespace=False, default="", allow_blank=True, max_length=4096)
    username = serializers.CharField(default="", allow_blank=True, help_text="If you have no password.")


class Imports(generics.ListCreateAPIView[Import]):
    """Your imports, the latest first. Start one with its file's name and size, then send its content."""

    serializer_class = ImportSerializer

    def get_queryset(self) -> QuerySet[Import]:
        return Import.objects.filter(user=self.request.user.pk)

    def perform_create(self, serializer: serializers.BaseSerializer[Import]) -> None:
        serializer.instance = uploads.begin(user_of(self.request), **serializer.validated_data)


class ImportDetail(generics.RetrieveDestroyAPIView[Import]):
    """One import. Deleting it stops it, and keeps the conversations that have come in."""

    serializer_class = ImportSerializer

    def get_object(self) -> Import:
        return uploads.import_for(user_of(self.request).pk, self.kwargs["id"])

    def perform_destroy(self, instance: Import) -> None:
        db.write_and_wait(lambda: Import.objects.filter(pk=instance.pk).delete())


class ImportContent(APIView):
    @extend_schema(
        parameters=[PieceQuery],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses=ImportSerializer,
    )
    def put(self, request: Request, id: UUID) -> Response:
        """The next piece of the file, of up to 32 MiB. The last piece starts the import."""
        query = PieceQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        job = uploads.import_for(user_of(request).pk, id)
        job = uploads.receive(job, query.validated_data["offset"], request._request.read())
        if job.status == Import.Status.WAITING:
            supervisor.ensure_worker()
        return Response(ImportSerializer(job).data)


class Archive(Download):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request) -> StreamingHttpResponse:
        """All your data as one ZIP, which can be imported again."""
        user = user_of(request)
        name = f"switchboard-{user.username}-{timezone.now():%Y-%m-%d}.zip"
        headers = {
            "Content-Disposition": content_disposition_header(True, name) or "",
            "Cache-Control": "no-store",
            # Or the middleware would compress it again, on the event loop.
            "Content-Encoding": "identity",
            "X-Accel-Buffering": "no",
        }
        return StreamingHttpResponse(download.pieces(user), content_type="application/zip", headers=headers)


class Leaving(APIView):
    @extend_schema(
        responses={200: {"type": "object", "properties": {"asks_for": {"enum": ["password", "username"]}}}}
    )
    def get(self, request: Request) -> Response:
        """What deleting your account asks for."""
        return Response({"asks_for": "password" if user_of(request).has_usable_password() else "username"})

    @extend_schema(request=Confirmation, responses={204: None})
    def post(self, request: Request) -> Response:
        """Delete your account and all its data, for good."""
        form, user = Confirmation(data=request.data), user_of(request)
        form.is_valid(raise_exception=True)
        if user.has_usable_password():
            leaving.confirm_identity(request._request, user, form.validated_data["password"])
        elif not isinstance(request.successful_authenticator, SessionAuthentication):
            raise Forbidden(_("An API token alone cannot delete an account. Sign in, or ask an admin."))
        elif form.validated_data["username"].casefold() != user.username.casefold():
            raise Forbidden(_("That is not your user name."))
        leaving.delete_account(user)
        auth.logout(request._request)
        return Response(status=204)


urlpatterns = [
    path("imports", Imports.as_view()),
    path("imports/<uuid:id>", ImportDetail.as_view()),
    path("imports/<uuid:id>/content", ImportContent.as_view()),
    path("me/archive", Archive.as_view()),
    path("me/deletion", Leaving.as_view()),
]
