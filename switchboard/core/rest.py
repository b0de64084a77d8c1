"""The API's conventions, for Django REST framework."""

from collections.abc import Iterator, Mapping
from typing import IO, Any
from urllib.parse import parse_qs, urlsplit

from django.core.exceptions import ValidationError as DjangoValidationError
from django.utils.translation import gettext as _
from rest_framework import exceptions, pagination, parsers
from rest_framework.response import Response

from switchboard.core import db, jsonio, races
from switchboard.core.errors import Gone, Invalid, NotAuthenticated, SwitchboardError

PAGE_SIZE, MAX_PAGE_SIZE = 50, 500


class JsonParser(parsers.JSONParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> jsonio.JsonObject:
        return jsonio.parse_object(stream.read())


class Pagination(pagination.CursorPagination):
    ordering: str | tuple[str, ...] = "-created_at"
    page_size = PAGE_SIZE
    max_page_size = MAX_PAGE_SIZE
    page_size_query_param = "limit"

    def paginate_queryset(self, *args: Any, **kwargs: Any) -> list[Any] | None:
        try:
            return super().paginate_queryset(*args, **kwargs)
        except exceptions.NotFound, DjangoValidationError, ValueError:
            raise Invalid(_("cursor: This is not a cursor from this list.")) from None

    def get_paginated_response(self, data: Any) -> Response:
        link = self.get_next_link()
        return Response(page_of(data, link and parse_qs(urlsplit(link).query)["cursor"][0]))

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        properties = {"results": schema, "next_cursor": {"type": ["string", "null"]}}
        return {"type": "object", "properties": properties, "required": list(properties)}


def page_of(results: Any, next_cursor: str | None = None) -> jsonio.JsonObject:
    return {"results": results, "next_cursor": next_cursor}


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    # Imported late: DRF's views load this module while they are being defined.
    from rest_framework.views import exception_handler

    if isinstance(error, exceptions.ValidationError):
        error = Invalid("; ".join(_problems(error.detail)))
    elif isinstance(error, exceptions.NotAuthenticated):
        error = NotAuthenticated()
    elif db.has_lost_connection(error):
        error = db.DatabaseDown()
    elif races.has_met_deleted_row(error):
        error = Gone()
    if isinstance(error, SwitchboardError):
        return Response({"error": error.body()}, error.status, headers=error.http_headers())
    if response := exception_handler(error, context):
        detail = response.data["detail"]
        code = "forbidden" if response.status_code == 403 else detail.code
        response.data = {"error": {"code": code, "message": str(detail)}}
    return response


def _problems(detail: Any, path: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for field, inner in detail.items():
            yield from _problems(inner, path if field == "non_field_errors" else f"{path}.{field}")
    elif isinstance(detail, list):
        for inner in detail:
            yield from _problems(inner, path)
    else:
        yield f"{path[1:]}: {detail}" if path else str(detail)
