"""Deletes an account with all its data."""

from allauth.account.adapter import get_adapter
from django.core.exceptions import ValidationError
from django.db import transaction
from django.dispatch import Signal
from django.http import HttpRequest
from django.utils.translation import gettext as _

from switchboard.accounts.models import User
from switchboard.core import db
from switchboard.core.errors import Conflict, Forbidden

# Sent with `user_id`, outside any transaction. A receiver deletes in short ones whatever is too
# much for the one that deletes the user, since on SQLite nobody else can write meanwhile.
account_closing = Signal()


def confirm_identity(request: HttpRequest, user: User, password: str) -> None:
    """Wrong passwords count towards the same limit as at sign-in."""
    try:
        confirmed = get_adapter().authenticate(request, username=user.username, password=password)
    except ValidationError as error:
        raise Forbidden(error.messages[0]) from None
    if confirmed != user:
        raise Forbidden(_("That is not your password."))


def delete_account(user: User) -> None:
    """It is deactivated first, so one that a crash leaves half deleted is at least closed."""
    db.write_and_wait(_deactivate, user)
    account_closing.send(User, user_id=user.pk)
    db.write_and_wait(lambda: User.objects.filter(pk=user.pk).delete())


@transaction.atomic
def _deactivate(user: User) -> None:
    admins = User.objects.filter(is_superuser=True, is_active=True).order_by("pk")
    if user.is_superuser and list(admins.select_for_update(no_key=True)) == [user]:
        raise Conflict(_("This is the only admin. Make someone else an admin first."))
    user.is_active = False
    user.save(update_fields=["is_active"])
