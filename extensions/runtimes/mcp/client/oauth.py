"""Each user's own sign-in to an MCP server."""

from collections.abc import Collection
from datetime import timedelta
from functools import partial
from typing import cast
from uuid import UUID

import httpx2
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from mcp.client.oauth import (
    Challenge,
    InMemoryOAuthStore,
    OAuthApp,
    OAuthError,
    OAuthStore,
    RegisteredClient,
    ServerSettings,
    StoreKey,
    UserAuth,
)
from yarl import URL

from extensions.manifest import OAuthSection
from extensions.models import OAuthRecord
from extensions.runtimes.mcp.address import Address, Unreachable
from switchboard.core import db, outbound, secrets
from switchboard.core.errors import BadGateway, Invalid

CLIENT_NAME = "Chat Switchboard"

# What a server last asked of a user, such as a further scope. Without it a sign-in asks for the usual ones.
challenges: dict[tuple[UUID, UUID], Challenge | None] = {}


class Guarded(httpx2.AsyncBaseTransport):
    """The server chooses where these requests go, so only what the admin entered may be private."""

    def __init__(self, entered: Collection[str], client: outbound.Outbound = outbound.client) -> None:
        self._origins, self._client = {_origin(URL(url)) for url in entered}, client

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        url, body = URL(str(request.url), encoded=True), await request.aread()
        try:
            reply = await self._client.request(
                request.method,
                url,
                request.headers,
                body or None,
                may_be_private=_origin(url) in self._origins,
            )
        except outbound.PrivateAddress:
            raise OAuthError(
                _("{origin} is on a private network. If it is yours, name it as the OAuth issuer").format(
                    origin=url.origin()
                ),
                reason="unsafe_url",
            ) from None
        except BadGateway as error:
            raise httpx2.ConnectError(error.message) from None
        reply.headers.pop("content-encoding", None)
        return httpx2.Response(reply.status, headers=reply.headers, content=reply.body)


def _origin(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.host, url.port


class Store:
    """Sees one user's records for one extension, and no others."""

    def __init__(self, extension_id: UUID, user_id: UUID) -> None:
        self._owner = {"extension_id": extension_id, "user_id": user_id}

    async def get(self, key: StoreKey, /) -> str | None:
        return _readable(await db.read(self._row, key))

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        return await db.write(self._swap, key, expected, value, ttl)

    def _rows(self) -> QuerySet[OAuthRecord]:
        return OAuthRecord.objects.filter(**self._owner)

    def _row(self, key: StoreKey) -> OAuthRecord | None:
        return self._rows().filter(key=str(key)).first()

    def _swap(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None) -> bool:
        self._rows().filter(expires_at__lt=timezone.now()).delete()
        if _readable(row := self._row(key)) != expected:
            return False
        fields = {
            "value": secrets.encrypt(value or ""),
            "expires_at": timezone.now() + timedelta(seconds=ttl) if ttl else None,
        }
        if row is None:
            return OAuthRecord.objects.get_or_create(key=str(key), defaults=fields, **self._owner)[1]
        unchanged = self._rows().filter(pk=row.pk, value=row.value)
        return bool(unchanged.delete()[0] if value is None else unchanged.update(**fields))


def _readable(row: OAuthRecord | None) -> str | None:
    if row is None or (row.expires_at and row.expires_at < timezone.now()):
        return None
    try:
        return secrets.decrypt(row.value)
    except secrets.UnreadableSecret:
        # Signing in again replaces it.
        return None


class Account:
    """One user at one server."""

    def __init__(self, address: Address, extension_id: UUID, user_id: UUID) -> None:
        self._key = extension_id, user_id
        self._app = _app(address, Store(extension_id, user_id))
        self.auth: UserAuth = self._app.auth(cast(str, address.url), user_id=str(user_id))

    async def is_signed_in(self) -> bool:
        return (await self.auth.status()).state == "authorized"

    async def start(self, session: str, callback: str) -> str:
        """Return where to send the user. `callback` has `{issuer_hash}` in its path."""
        try:
            challenge = challenges.get(self._key)
            return (
                await self.auth.start_authorization(challenge, session_id=session, redirect_uri=callback)
            ).url
        except OAuthError as error:
            raise BadGateway(_("The sign-in could not be started. {error}.").format(error=error)) from None

    async def finish(self, session: str, requested_url: str) -> None:
        try:
            await self._app.finish_authorization(requested_url, user_id=self.auth.user_id, session_id=session)
        except OAuthError as error:
            raise Invalid(_("The sign-in did not go through. {error}.").format(error=error)) from None
        challenges.pop(self._key, None)


async def check_offered(address: Address) -> None:
    """Raise Unreachable unless users could sign in to this server."""
    auth = _app(address, InMemoryOAuthStore()).auth(cast(str, address.url), user_id="admin")
    try:
        server = (await auth.discover()).authorization_server
    except OAuthError as error:
        raise Unreachable(
            _(
                "It wants credentials, and its OAuth sign-in cannot be used ({error}). To give it a "
                'token, paste {{"url": "{entry}", "headers": {{"Authorization": "Bearer TOKEN"}}}}.'
            ).format(error=error, entry=address.entry)
        ) from None
    if not (server.registration_endpoint or (address.oauth and address.oauth.client_id)):
        raise Unreachable(
            _(
                "Its sign-in server takes only clients that were registered by hand. Register one, and "
                'add "oauth": {{"issuer": "{issuer}", "clientId": "…", "clientSecret": "…"}}, or give '
                'a token in "headers".'
            ).format(issuer=server.issuer)
        )


def _app(address: Address, store: OAuthStore) -> OAuthApp:
    section, client = address.oauth or OAuthSection(), None
    if section.issuer and section.client_id:
        secret = address.values.get(section.client_secret or "")
        client = RegisteredClient(issuer=section.issuer, client_id=section.client_id, client_secret=secret)
    settings = ServerSettings(client=client, issuer=None if client else section.issuer, scopes=section.scopes)
    guard = Guarded([url for url in (address.entry, section.issuer) if url])
    return OAuthApp(
        CLIENT_NAME,
        store=store,
        server_settings={cast(str, address.url): settings},
        http_client_factory=partial(httpx2.AsyncClient, transport=guard),
    )
