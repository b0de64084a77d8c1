"""Budgets: those that a user falls under, and all of them for an admin."""

from datetime import date
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import generics, serializers

from chat.models import Budget
from chat.usage import budgets
from switchboard.accounts.auth import IsAdmin, user_of
from switchboard.core.errors import Invalid, NotFound
from switchboard.core.rest import Pagination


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
    path("budgets", OwnBudgets.as_view()),
    path("admin/budgets", AllBudgets.as_view()),
    path("admin/budgets/<int:id>", BudgetDetail.as_view()),
]
