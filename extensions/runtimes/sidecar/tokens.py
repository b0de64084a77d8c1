"""The token that comes with a request to a sidecar. It is signed and not stored, so it costs no write."""

import time
from dataclasses import astuple, dataclass
from functools import cache
from uuid import UUID

from django.core import signing

from extensions import registry
from extensions.registry import Installed
from switchboard.accounts.models import User
from switchboard.core import config
from switchboard.core.errors import NotAuthenticated

# A user's own tokens start with "sb-".
PREFIX = "sbx_"
GRACE_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Token:
    user: str
    release: str
    expires_at: int
    # For a tool call: its id, and the process that waits for its result.
    call: str = ""
    process: str = ""
    # The API token whose request led to the call.
    api_token: str = ""

    @property
    def user_id(self) -> UUID:
        return UUID(self.user)

    @property
    def api_token_id(self) -> UUID | None:
        return UUID(self.api_token) if self.api_token else None


@cache
def _signer() -> signing.Signer:
    return signing.Signer(salt="sidecar-token")


def issue(
    user_id: UUID,
    release_id: UUID,
    seconds: float,
    call: str = "",
    process: str = "",
    api_token_id: UUID | None = None,
) -> str:
    """`seconds` is how long the sidecar has for its answer."""
    expires_at, api_token = (
        int(time.time() + seconds + GRACE_SECONDS),
        api_token_id.hex if api_token_id else "",
    )
    token = Token(user_id.hex, release_id.hex, expires_at, call, process, api_token)
    return PREFIX + _signer().sign_object(astuple(token))


def read(text: str) -> Token:
    try:
        return Token(*_signer().unsign_object(text.removeprefix(PREFIX)))
    except signing.BadSignature:
        raise NotAuthenticated("This sidecar token is not one that this server issued.") from None


_is_active = config.Cached[UUID, bool](lambda pk: User.objects.filter(pk=pk, is_active=True).exists())


async def holder_of(token: Token) -> Installed:
    """The extension as its user has it now. Raise if the token has lost its force."""
    if token.expires_at <= time.time():
        raise NotAuthenticated("This sidecar token has expired.")
    if await _is_active.get(token.user_id):
        for installed in (await registry.server_side.get(token.user_id)).extensions:
            if installed.release.pk.hex == token.release:
                return installed
    raise NotAuthenticated("This sidecar token's release no longer runs for its user.")
