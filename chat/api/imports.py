"""Bringing history in."""

from dataclasses import asdict
from uuid import UUID

from django.db.models import QuerySet
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.importers import supervisor, uploads
from chat.importers.report import Report
from chat.models import Import
from switchboard.accounts.auth import user_of
from switchboard.core import db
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


urlpatterns = [
    path("imports", Imports.as_view()),
    path("imports/<uuid:id>", ImportDetail.as_view()),
    path("imports/<uuid:id>/content", ImportContent.as_view()),
]
