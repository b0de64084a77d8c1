import hashlib
import secrets

from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext as _

from switchboard.accounts.models import ApiToken, User
from switchboard.core import config
from switchboard.core.errors import NotAuthenticated

# Sent with `token`. A receiver raises if the new one would escape a limit on this one.
token_making_another = Signal()


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create_token(user: User, name: str, *, is_mcp_only: bool = False) -> tuple[ApiToken, str]:
    """Return the record and the token itself, which cannot be read again."""
    secret = f"sb-{secrets.token_urlsafe(32)}"
    token = user.tokens.create(
        name=name, prefix=secret[:9], digest=digest_of(secret), is_mcp_only=is_mcp_only
    )
    return token, secret


@transaction.atomic
def revoke_tokens(tokens: QuerySet[ApiToken]) -> int:
    if count := tokens.filter(revoked_at=None).update(revoked_at=timezone.now()):
        config.changed()
    return count


def live_token(digest: str) -> ApiToken:
    live = ApiToken.objects.filter(revoked_at=None, user__is_active=True).select_related("user")
    try:
        return live.get(digest=digest)
    except ApiToken.DoesNotExist:
        raise NotAuthenticated(_("This API token is unknown or has been revoked.")) from None
