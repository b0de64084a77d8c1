"""Usage and budgets: a user's own, and everyone's for an admin."""

from datetime import date, timedelta
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import StreamingHttpResponse
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.api.files import Download
from chat.models import Budget
from chat.usage import budgets, reports
from switchboard.accounts.auth import IsAdmin, user_of
from switchboard.core import spreadsheet
from switchboard.core.errors import Invalid, NotFound
from switchboard.core.rest import Pagination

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


class BudgetSerializer(serializers.ModelSerializer[Budget]):
    subject = serializers.CharField(read_only=True, allow_null=True, help_text="Null for everyone.")
    limit = serializers.DecimalField(17, 4, min_value=0, coerce_to_string=False)
    spent = serializers.SerializerMethodField(help_text="In this period. Null if each person has their own.")
    renews_on = serializers.SerializerMethodField()

    class Meta:
        model = Budget
        fields = ["id", *Budget.FIXED_FIELDS, "subject", "limit", "spent", "renews_on"]

    def get_spent(self, budget: Budget) -> float | None:
        person = self.context.get("person") or budget.user_id
        return None if budget.is_per_person and not person else float(budgets.spent_of(budget, person))

    def get_renews_on(self, budget: Budget) -> date:
        return budget.period_of(timezone.now().date())[1]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if self.instance and attrs.keys() - {"limit"}:
            raise Invalid(_("Only a budget's limit can change. For anything else, make a new one."))
        try:
            Budget(**attrs).clean()
        except ValidationError as error:
            raise Invalid(str(error.message)) from None
        return attrs


class Oldest(Pagination):
    ordering = "pk"


class OwnBudgets(generics.ListAPIView[Budget]):
    """The budgets that your requests fall under, with those of your API tokens."""

    serializer_class = BudgetSerializer
    pagination_class = Oldest

    def get_queryset(self) -> QuerySet[Budget]:
        user_id = user_of(self.request).pk
        of_tokens = Q(token__user=user_id, token__revoked_at=None)
        return Budget.objects.filter(budgets.applying_to(user_id) | of_tokens)

    def get_serializer_context(self) -> dict[str, Any]:
        return {**super().get_serializer_context(), "person": self.request.user.pk}


class AllBudgets(generics.ListCreateAPIView[Budget]):
    """Every budget."""

    permission_classes = [IsAdmin]
    serializer_class = BudgetSerializer
    pagination_class = Oldest
    queryset = Budget.objects.select_related("user", "group", "token")


class BudgetDetail(generics.RetrieveUpdateDestroyAPIView[Budget]):
    """One budget."""

    permission_classes = [IsAdmin]
    serializer_class = BudgetSerializer
    http_method_names = ["get", "head", "patch", "delete"]

    def get_object(self) -> Budget:
        if found := Budget.objects.filter(pk=self.kwargs["id"]).first():
            return found
        raise NotFound("budget")


urlpatterns = [
    path("usage", UsageReport.as_view()),
    path("usage.csv", UsageExport.as_view()),
    path("budgets", OwnBudgets.as_view()),
    path("admin/usage", AllUsageReport.as_view()),
    path("admin/usage.csv", AllUsageExport.as_view()),
    path("admin/budgets", AllBudgets.as_view()),
    path("admin/budgets/<int:id>", BudgetDetail.as_view()),
]
