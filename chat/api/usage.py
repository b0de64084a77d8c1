"""Usage: a user's own, and everyone's for an admin."""

from datetime import date, timedelta
from uuid import UUID

from django.http import StreamingHttpResponse
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.api.files import Download
from chat.usage import reports
from switchboard.accounts.auth import IsAdmin, user_of
from switchboard.core import spreadsheet
from switchboard.core.errors import Invalid

USUAL_DAYS, MAX_DAYS = 30, 732


class Days(serializers.Serializer[None]):
    first = serializers.DateField(default=None, help_text=f"In UTC. By default, {USUAL_DAYS} days in all.")
    last = serializers.DateField(default=None, help_text="By default, today.")


def _days_in(request: Request) -> tuple[date, date]:
    query = Days(data=request.query_params)
    query.is_valid(raise_exception=True)
    last = query.validated_data["last"] or timezone.now().date()
    if not 2000 <= last.year <= 3000:
        raise Invalid(_("last: Give a day after the year 2000 and before 3000."))
    first = query.validated_data["first"] or last - timedelta(USUAL_DAYS - 1)
    if not 0 <= (last - first).days < MAX_DAYS:
        raise Invalid(
            _("Choose from 1 to {count} days, with the first before the last.").format(count=MAX_DAYS)
        )
    return first, last


class Own(APIView):
    def whose(self) -> UUID | None:
        return user_of(self.request).pk


class Everyones(Own):
    permission_classes = [IsAdmin]

    def whose(self) -> None:
        return None


class UsageReport(Own):
    @extend_schema(summary="Usage by day, model, user and token", parameters=[Days], responses=reports.Report)
    def get(self, request: Request) -> Response:
        return Response(reports.report_of(self.whose(), *_days_in(request)).model_dump())


class UsageExport(Own, Download):
    @extend_schema(summary="Usage as CSV", parameters=[Days], responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request) -> StreamingHttpResponse:
        first, last = _days_in(request)
        rows = reports.rows_of(self.whose(), first, last)
        return spreadsheet.download(f"usage-{first}-{last}.csv", rows, reports.CSV_COLUMNS)


class AllUsageReport(Everyones, UsageReport): ...


class AllUsageExport(Everyones, UsageExport): ...


urlpatterns = [
    path("usage", UsageReport.as_view()),
    path("usage.csv", UsageExport.as_view()),
    path("admin/usage", AllUsageReport.as_view()),
    path("admin/usage.csv", AllUsageExport.as_view()),
]
