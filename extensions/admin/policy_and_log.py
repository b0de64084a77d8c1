from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from extensions import governance
from extensions.admin.base import GovernedAdmin, ReadOnlyAdmin
from extensions.models import Policy, Step
from switchboard.accounts.auth import user_of
from switchboard.core.singletons import SingleRowAdmin


@admin.register(Step)
class StepAdmin(ReadOnlyAdmin[Step]):
    list_display = ["created_at", "actor", "action", "extension", "detail"]
    list_filter = ["action"]
    search_fields = ["extension", "actor"]


@admin.register(Policy)
class PolicyAdmin(SingleRowAdmin, GovernedAdmin[Policy]):
    radio_fields = {"user_installs": admin.VERTICAL}

    def save_model(self, request: HttpRequest, obj: Policy, form: Any, change: bool) -> None:
        governance.set_policy(obj.user_installs, user_of(request).username)
