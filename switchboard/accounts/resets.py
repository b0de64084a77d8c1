"""Forgotten passwords. A new one ends the user's sessions, and so their sockets."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from allauth.core import ratelimit
from django.conf import settings
from django.contrib.auth.forms import PasswordResetForm
from django.contrib.auth.tokens import default_token_generator
from django.contrib.auth.views import PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse, reverse_lazy
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from switchboard.accounts import mail
from switchboard.accounts.adapter import AccountAdapter
from switchboard.accounts.models import User
from switchboard.accounts.pages import notice

# The answer does not wait for the mail, or its timing would tell who has an account.
_outbox = ThreadPoolExecutor(2, "mail")


def reset_path(user: User) -> str:
    name, token = urlsafe_base64_encode(user.pk.hex.encode()), default_token_generator.make_token(user)
    return reverse("reset_password", args=[name, token])


def reset_mail(user: User) -> tuple[str, ...]:
    return (
        user.email,
        _("Set a new password for Chat Switchboard"),
        _("Open this link to set a new password for {name}. It works once, for a day.").format(name=user),
        mail.public_link(reset_path(user)),
        _("If you did not ask for this, ignore it. Your password stays as it is."),
    )


def forgot(request: HttpRequest) -> HttpResponse:
    if not settings.SENDS_MAIL:
        return notice(request, _("Reset your password"), _("An admin can give you a link to set one."))
    form = PasswordResetForm(request.POST or None)
    if not form.is_valid():
        return render(request, "account/forgot.html", {"form": form})
    address = form.cleaned_data["email"]
    if refusal := ratelimit.consume_or_429(request, action="reset_password", key=address.casefold()):
        return refusal
    # Only those who have a password: anyone else would gain a way round the identity provider.
    users: Any = form.get_users(address)
    for user in users:
        _outbox.submit(mail.send, *reset_mail(user))
    text = _("If an account with a password has that address, a link is on its way. It works for a day.")
    return notice(request, _("Check your mail"), text)


class Reset(PasswordResetConfirmView):
    """It signs nobody in, so a second step is still asked for."""

    template_name = "account/reset.html"
    success_url = reverse_lazy("reset_done")

    def form_valid(self, form: Any) -> HttpResponse:
        AccountAdapter().forget_wrong_passwords(form.user.username)
        return super().form_valid(form)


def done(request: HttpRequest) -> HttpResponse:
    return notice(request, _("Your password is set"), _("You have been signed out everywhere."))
