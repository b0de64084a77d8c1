from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from chat.models import Budget
from chat.usage.budgets import spent_of


@admin.register(Budget)
class BudgetAdmin(admin.ModelAdmin[Budget]):
    list_display = ["__str__", "spent"]
    list_filter = ["unit", "period"]
    list_select_related = ["user", "group", "token"]
    search_fields = ["user__username", "group__name", "token__name"]
    autocomplete_fields = ["user", "group", "token"]
    fieldsets = [
        (
            "Whose",
            {
                "description": "Choose one, or none for everyone. A request must fit all of its budgets.",
                "fields": ["user", "group", "token", "is_per_person"],
            },
        ),
        ("How much", {"fields": ["limit", "unit", "period"]}),
    ]

    def get_readonly_fields(self, request: HttpRequest, obj: Budget | None = None) -> list[str]:
        return Budget.FIXED_FIELDS if obj else []

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Its tallies go with it, and need no permissions of their own.
        return [str(budget) for budget in objs], {}, set(), []

    @admin.display(description="Spent in this period")
    def spent(self, budget: Budget) -> str:
        if budget.is_per_person and not budget.user_id:
            return "–"
        return budget.worded(spent_of(budget, budget.user_id))
