"""A link that makes one account."""

import secrets

from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters

from switchboard.accounts import mail
from switchboard.accounts.models import Invitation, User
from switchboard.accounts.pages import notice
from switchboard.accounts.tokens import digest_of


class NewcomerForm(UserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username"]


def issue(invitation: Invitation) -> str:
    """Save it, and return the path of its link, which cannot be read again."""
    secret = secrets.token_urlsafe(32)
    invitation.digest = digest_of(secret)
    invitation.save()
    return reverse("invitation", args=[secret])


def invitation_mail(invitation: Invitation, path: str) -> tuple[str, ...]:
    text = _("Open this link to make your account. It works once, until {day}.")
    return (
        invitation.email,
        _("You are invited to Chat Switchboard"),
        text.format(day=f"{invitation.expires_at:%Y-%m-%d %H:%M} UTC"),
        mail.public_link(path),
    )


def _open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(accepted_at=None, expires_at__gt=timezone.now())


@transaction.atomic
def _admit(invitation: Invitation, user: User) -> bool:
    # Of two racing forms, only one changes the row. The address moves, so that it goes with the account.
    if not _open_invitations().filter(pk=invitation.pk).update(accepted_at=timezone.now(), email=""):
        return False
    user.email = invitation.email
    user.save()
    user.groups.set(invitation.groups.all())
    return True


@sensitive_post_parameters()
def accept(request: HttpRequest, secret: str) -> HttpResponse:
    if invitation := _open_invitations().filter(digest=digest_of(secret)).first():
        form = NewcomerForm(request.POST or None)
        if not form.is_valid():
            return render(request, "account/invitation.html", {"form": form})
        if _admit(invitation, user := form.save(commit=False)):
            login(request, user)
            return redirect("page")
    text = _("It has been used, or has expired. Ask whoever invited you for a new one.")
    return notice(request, _("This link no longer works"), text, 404)
