from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from extensions import governance
from extensions.admin.base import RecordAdmin
from extensions.models import Policy, Step
from switchboard.accounts.auth import user_of


@admin.register(Step)
class StepAdmin(RecordAdmin[Step]):
    list_display = ["created_at", "actor", "action", "extension", "detail"]
    list_filter = ["action"]
    search_fields = ["extension", "actor"]


@admin.register(Policy)
class PolicyAdmin(RecordAdmin[Policy]):
    radio_fields = {"user_installs": admin.VERTICAL}

    def has_change_permission(self, request: HttpRequest, obj: Policy | None = None) -> bool:
        return self.has_view_permission(request)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:extensions_policy_change", Policy.objects.get_or_create(pk=1)[0].pk)

    def save_model(self, request: HttpRequest, obj: Policy, form: Any, change: bool) -> None:
        governance.set_policy(obj.user_installs, user_of(request).username)
