"""An extension's records, for `ctx.storage.records`."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from extensions import records
from switchboard.accounts.auth import user_of
from switchboard.core.jsonio import clean_text
from switchboard.core.rest import page_of
from switchboard.core.shapes import validated


class RecordRevision(BaseModel):
    revision: str


class RecordEntry(RecordRevision):
    key: str
    summary: Any
    size: int


class RecordPage(BaseModel):
    results: list[RecordEntry]
    next_cursor: None


class WholeRecord(RecordEntry):
    value: Any


class RecordChange(BaseModel):
    value: Any
    summary: Any = None
    revision: str | None = Field(None, description="The one to replace. Without it, the key must be new.")


class Records(APIView):
    @extend_schema(operation_id="list_records", parameters=[OpenApiParameter("prefix")], responses=RecordPage)
    def get(self, request: Request, id: str) -> Response:
        """The records that the extension keeps for you, without their values."""
        prefix = clean_text(request.query_params.get("prefix", ""))
        return Response(page_of(records.entries(user_of(request), id, prefix)))


class Record(APIView):
    @extend_schema(responses=WholeRecord)
    def get(self, request: Request, id: str, key: str) -> Response:
        """One record, with its value."""
        return Response(records.read(user_of(request), id, key))

    @extend_schema(request=RecordChange, responses=RecordRevision)
    def put(self, request: Request, id: str, key: str) -> Response:
        """Write a record, unless it has changed since you read it (409)."""
        change = dict(validated(RecordChange, request.data))
        return Response({"revision": records.write(user_of(request), id, key, **change)})

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str, key: str) -> Response:
        """Remove a record."""
        records.remove(user_of(request), id, key)
        return Response(status=204)


urlpatterns = [
    path("extensions/<str:id>/records", Records.as_view()),
    path("extensions/<str:id>/records/<str:key>", Record.as_view()),
]
