"""Keeps whoever holds a capped API token from making one that is not."""

from typing import Any

from django.dispatch import receiver
from django.utils.translation import gettext as _

from chat.models import Budget
from switchboard.accounts.models import ApiToken
from switchboard.accounts.tokens import token_making_another
from switchboard.core.errors import Forbidden


@receiver(token_making_another)
def refuse_if_capped(token: ApiToken, **kwargs: Any) -> None:
    if Budget.objects.filter(token=token).exists():
        raise Forbidden(_("An API token with a budget cannot make other tokens. Sign in to make one."))
