"""The sign-in page, and what the pages around it share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from allauth.account import views
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from switchboard.accounts.adapter import THROTTLED

View = Callable[..., HttpResponseBase]


def notice(request: HttpRequest, heading: str, text: str, status: int = 200) -> HttpResponse:
    return render(request, "account/notice.html", {"heading": heading, "text": text}, status=status)


def door(view: View | str) -> View:
    """Never cached, and 429 past a limit. A view given by name is imported when first used."""

    @never_cache
    def answer(request: HttpRequest, **captured: Any) -> HttpResponseBase:
        respond: View = import_string(view) if isinstance(view, str) else view
        response = respond(request, **captured)
        if response.status_code == 429 or hasattr(request, THROTTLED):
            response.status_code, response["Retry-After"] = 429, settings.SIGN_IN_LOCK_SECONDS
        return response

    return answer


def needs_passwords(view: View) -> View:
    @wraps(view)
    def answer(request: HttpRequest, **captured: Any) -> HttpResponseBase:
        if settings.PASSWORD_SIGN_IN:
            return view(request, **captured)
        text = _("Everyone here signs in with {provider}.").format(provider=settings.OIDC_NAME)
        return notice(request, _("Passwords are turned off"), text, 403)

    return answer


def sign_in(request: HttpRequest) -> HttpResponseBase:
    ways = {
        "provider": settings.OIDC_ISSUER and settings.OIDC_NAME,
        "takes_passwords": settings.PASSWORD_SIGN_IN,
        "sends_mail": settings.SENDS_MAIL,
    }
    view: View = views.LoginView.as_view(extra_context=ways)
    return (view if request.method in ("GET", "HEAD") else needs_passwords(view))(request)


def admin_sign_in(request: HttpRequest, extra_context: Any = None) -> HttpResponse:
    """In place of the admin's own form, which has no limits and asks for no code."""
    if not request.user.is_authenticated:
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
    if not request.user.is_staff:
        raise PermissionDenied
    return redirect("admin:index")


@login_required
@needs_passwords
def change_password(request: HttpRequest) -> HttpResponseBase:
    if request.user.is_authenticated and not request.user.has_usable_password():
        return notice(
            request, _("This account has no password"), _("An admin can give you a link to set one.")
        )
    response: HttpResponseBase = views.password_change(request)
    return response
