from typing import Any

from allauth.account.decorators import secure_admin_login
from allauth.account.models import EmailAddress
from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from switchboard.accounts.leaving import delete_account
from switchboard.accounts.models import ApiToken, User
from switchboard.accounts.tokens import revoke_tokens
from switchboard.core.errors import Conflict

admin.site.site_header = admin.site.site_title = "Switchboard admin"
# The admin's own sign-in form is not throttled.
admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]
admin.site.unregister(EmailAddress)


@admin.register(User)
class AccountAdmin(UserAdmin[User]):
    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Django would load every message to list it, and ask for the right to delete each release.
        return (
            [f"{user}, with their chats, files, API tokens and own extensions" for user in objs],
            {},
            set(),
            [],
        )

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        # Without Django's transaction, which on SQLite would stop all writes until the last chat is gone.
        try:
            view = self._delete_view  # type: ignore[attr-defined]
            response: HttpResponse = view(request, object_id, extra_context)
        except Conflict as refusal:
            self.message_user(request, refusal.message, messages.ERROR)
            return redirect("admin:accounts_user_changelist")
        return response

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        delete_account(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        for user in queryset:
            try:
                delete_account(user)
            except Conflict as refusal:
                self.message_user(request, f"{user} stays. {refusal.message}", messages.ERROR)


@admin.register(ApiToken)
class ApiTokenAdmin(admin.ModelAdmin[ApiToken]):
    list_display = ["name", "user", "prefix", "is_mcp_only", "created_at", "revoked_at"]
    readonly_fields = ["user", "prefix", "is_mcp_only", "created_at", "revoked_at"]
    search_fields = ["name", "user__username", "prefix"]
    actions = ["revoke"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @admin.action(description="Revoke selected tokens", permissions=["change"])
    def revoke(self, request: HttpRequest, tokens: QuerySet[ApiToken]) -> None:
        self.message_user(request, f"Revoked {revoke_tokens(tokens)}.")
