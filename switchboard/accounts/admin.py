from typing import Any

from allauth.account.decorators import secure_admin_login
from allauth.account.models import EmailAddress
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.db.models import QuerySet
from django.http import HttpRequest

from switchboard.accounts.models import ApiToken, User
from switchboard.accounts.tokens import revoke_tokens

admin.site.site_header = admin.site.site_title = "Switchboard admin"
# The admin's own sign-in form is not throttled.
admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]
admin.site.unregister(EmailAddress)


@admin.register(User)
class AccountAdmin(UserAdmin[User]):
    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Django would load every message to list it, and ask for the right to delete each release.
        return [f"{user}, with their chats, API tokens and own extensions" for user in objs], {}, set(), []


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
