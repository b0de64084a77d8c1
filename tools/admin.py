from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.auth import get_user_model
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import Q, QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.urls import URLPattern, path

from switchboard.core import spreadsheet
from switchboard.core.singletons import SingleRowAdmin
from tools.models import AuditPolicy, Call, Rule

COLUMNS = [
    "created_at",
    "user__username",
    "caller",
    "extension",
    "tool",
    "location",
    "decision",
    "status",
    "outcome",
    "duration_ms",
    "conversation_id",
    "id",
    "arguments",
    "result",
]


class RecentValues(admin.AllValuesFieldListFilter):
    """Listing every value would read the whole audit. The search box finds the older ones."""

    CALLS = 10_000

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        recent = Call.objects.order_by("-created_at").values_list(self.field_path, flat=True)
        self.lookup_choices = sorted(set(recent[: self.CALLS]))  # type: ignore[assignment]


@admin.register(Call)
class CallAdmin(admin.ModelAdmin[Call]):
    list_display = [
        "created_at",
        "user",
        "called_by",
        "extension",
        "tool",
        "location",
        "decision",
        "ended",
        "duration_ms",
    ]
    list_filter = [
        "created_at",
        "outcome",
        "decision",
        ("location", RecentValues),
        ("extension", RecentValues),
    ]
    list_select_related = ["user"]
    search_fields = ["=user__username", "=tool", "=extension", "=caller"]
    search_help_text = "The whole name of a user, a tool, an extension or a caller."
    ordering = ["-created_at"]
    show_full_result_count = False
    change_list_template = "admin/tools/calls.html"

    @admin.display
    def called_by(self, call: Call) -> str:
        return call.caller or "Model"

    @admin.display(description="outcome")
    def ended(self, call: Call) -> str:
        return call.get_outcome_display() or call.get_status_display()

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Call], search_term: str
    ) -> tuple[QuerySet[Call], bool]:
        # Django would join every call to its user.
        for name in search_term.split():
            users = get_user_model().objects.filter(username__iexact=name)
            named = Q(tool__iexact=name) | Q(extension__iexact=name) | Q(caller__iexact=name)
            queryset = queryset.filter(named | Q(user__in=users))
        return queryset, False

    def get_urls(self) -> list[URLPattern]:
        return [
            path("export", self.admin_site.admin_view(self.export), name="tools_call_export"),
            *super().get_urls(),
        ]

    def export(self, request: HttpRequest) -> StreamingHttpResponse:
        """Every call that the list's filters match."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        try:
            calls = self.get_changelist_instance(request).get_queryset(request)
        except IncorrectLookupParameters:
            raise BadRequest("These filters cannot be applied.") from None
        headings = {column: column.partition("__")[0] for column in COLUMNS}
        return spreadsheet.download("tool-calls.csv", calls, headings)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Call | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Call | None = None) -> bool:
        return False


@admin.register(Rule)
class RuleAdmin(admin.ModelAdmin[Rule]):
    list_display = ["__str__", "effect"]


admin.site.register(AuditPolicy, SingleRowAdmin)
