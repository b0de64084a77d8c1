"""Whether the callers of this process's sockets are still signed in: two queries for all of them."""

from collections.abc import Collection

from switchboard.accounts.auth import Caller
from switchboard.accounts.models import ApiToken, User


def in_good_standing(callers: Collection[Caller]) -> set[Caller]:
    users = User.objects.filter(pk__in={caller.user_id for caller in callers}, is_active=True)
    passwords = dict(users.values_list("pk", "password"))
    token_ids = {caller.token_id for caller in callers if caller.token_id}
    tokens = set(ApiToken.objects.filter(pk__in=token_ids, revoked_at=None).values_list("pk", flat=True))
    return {
        caller
        for caller in callers
        if caller.user_id in passwords
        and (caller.token_id in tokens if caller.token_id else caller.password == passwords[caller.user_id])
    }
