from typing import Any

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from switchboard.accounts import invitations, mail, resets
from switchboard.accounts.leaving import delete_account
from switchboard.accounts.models import ApiToken, Invitation, User
from switchboard.accounts.pages import admin_sign_in
from switchboard.accounts.tokens import revoke_tokens
from switchboard.core.errors import Conflict

admin.site.site_header = admin.site.site_title = "Switchboard admin"
admin.site.login = admin_sign_in  # type: ignore[method-assign]
admin.site.unregister([EmailAddress, Authenticator, SocialAccount, SocialApp, SocialToken])


def _show_link(request: HttpRequest, label: str, path: str) -> None:
    # With no public URL, the address in the admin's own browser is the best that there is.
    link = mail.public_link(path) if settings.PUBLIC_URL else request.build_absolute_uri(path)
    messages.info(request, format_html("{}, shown only now: <code>{}</code>", label, link))


@admin.register(User)
class AccountAdmin(UserAdmin[User]):
    add_fieldsets = (*UserAdmin.add_fieldsets, (None, {"classes": ["wide"], "fields": ["email"]}))
    actions = ["make_reset_links", "reset_two_step"]

    @admin.action(description="Make password reset links", permissions=["change"])
    def make_reset_links(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            _show_link(request, f"The link for {user}, good for a day", resets.reset_path(user))

    @admin.action(description="Turn off two-step sign-in", permissions=["change"])
    def reset_two_step(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            Authenticator.objects.filter(user=user).delete()
            self.log_change(request, user, "Turned off two-step sign-in.")
        self.message_user(request, f"Two-step sign-in is off for {', '.join(map(str, users))}.")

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


@admin.register(Invitation)
class InvitationAdmin(admin.ModelAdmin[Invitation]):
    list_display = ["__str__", "expires_at", "accepted_at"]
    ordering = ["-created_at"]
    filter_horizontal = ["groups"]
    search_fields = ["email"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return settings.PASSWORD_SIGN_IN and super().has_add_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Invitation | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Invitation, form: Any, change: bool) -> None:
        path = invitations.issue(obj)
        # A slow mail server must not hold the database.
        transaction.on_commit(lambda: self._deliver(request, obj, path))

    def _deliver(self, request: HttpRequest, invitation: Invitation, path: str) -> None:
        if settings.SENDS_MAIL and invitation.email:
            if mail.send(*invitations.invitation_mail(invitation, path)):
                messages.info(request, f"The invitation was sent to {invitation.email}.")
                return
            messages.warning(request, "The mail could not be sent. The server's log has the cause.")
        _show_link(request, "The link to pass on", path)
