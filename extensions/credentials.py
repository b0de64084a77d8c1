"""What proves a connection's caller: its certificates, its secret, or the token that signing in gives."""

import asyncio
import ssl
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from secrets import token_bytes

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from django.utils.translation import gettext as _
from yarl import URL

from extensions.manifest import Connection, SignIn
from extensions.settings import Settings
from switchboard.core import config, jsonio, outbound
from switchboard.core.errors import BadGateway, Conflict, InvalidJson

# Services lock an account after a few wrong passwords, and a mode asks every few seconds.
REFUSAL_SECONDS = 3600
MAX_SESSIONS = 1000


@dataclass(frozen=True, slots=True)
class Credentials:
    secret: str | None
    tls: ssl.SSLContext | None
    # The fields that sign in, and their values.
    form: tuple[tuple[str, str], ...]
    is_admins: bool


def credentials_of(connection: Connection, settings: Settings) -> Credentials:
    declared = settings.manifest.secrets_of(connection)
    secrets = {name: secret for name in declared if (secret := settings.secret(name))}
    values = settings.values() | secrets
    fields = connection.sign_in.fields if connection.sign_in else {}
    if missing := [name for name in fields.values() if not values.get(name)]:
        raise Conflict(
            _("The setting %(name)s of %(extension)s has not been filled in.")
            % {"name": missing[0], "extension": settings.manifest.id}
        )
    names = (connection.ca_setting, connection.client_certificate_setting, connection.client_key)
    pems = [(values.get(name or "") or "").strip() for name in names]
    return Credentials(
        secret=secrets.get(connection.secret or ""),
        tls=_tls(*pems) if any(pems) else None,
        form=tuple((key, values[name]) for key, name in fields.items()),
        is_admins=any(settings.manifest.settings[name].scope == "admin" for name in secrets),
    )


# The same context each time, since open connections are pooled by it.
@lru_cache(256)
def _tls(authority: str, certificate: str, key: str) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cadata=authority or None)
        if authority:
            # As curl and kubectl do, on every version of Python.
            context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
            # A service's own certificate can stand for nobody else, whatever name is in it.
            context.check_hostname = any(map(_can_sign, x509.load_pem_x509_certificates(authority.encode())))
    except ssl.SSLError, TypeError, ValueError:
        raise Conflict(
            _("The CA certificate must be PEM text, which starts with -----BEGIN CERTIFICATE-----.")
        ) from None
    if certificate or key:
        try:
            _load_identity(context, certificate, key)
        except ssl.SSLError, TypeError, ValueError:
            raise Conflict(
                _("The client certificate and its key must be a pair, as PEM text with no passphrase.")
            ) from None
    return context


def _can_sign(certificate: x509.Certificate) -> bool:
    return any(
        isinstance(each.value, x509.BasicConstraints) and each.value.ca for each in certificate.extensions
    )


def _load_identity(context: ssl.SSLContext, certificate: str, key: str) -> None:
    """`ssl` reads a key only from a file, so it goes there under a password that is never stored."""
    password = token_bytes(32).hex().encode()
    sealed = serialization.load_pem_private_key(key.encode(), None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(password),
    )
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(f"{certificate}\n".encode() + sealed)
        context.load_cert_chain(file.name, password=password)


@dataclass(slots=True)
class Session:
    """One account's sign-in to one service, in this process."""

    token: str | None = None
    refusal: str = ""
    refused_until: float = 0
    refused_in: object = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


_sessions = defaultdict[object, Session](Session)


async def signed_in(
    connection: Connection, base: URL, credentials: Credentials, *, may_be_private: bool, stale: str | None
) -> str | None:
    """The secret to send. `stale` is a token that the service has just refused."""
    if not (sign_in := connection.sign_in):
        return credentials.secret
    url = URL(f"{str(base).rstrip('/')}{sign_in.path}")
    if len(_sessions) > MAX_SESSIONS:
        del _sessions[next(iter(_sessions))]
    session = _sessions[url, credentials.form, credentials.tls, sign_in.token]
    async with session.lock:
        if session.token and session.token != stale:
            return session.token
        if session.refused_in is config.epoch() and time.monotonic() < session.refused_until:
            raise BadGateway(session.refusal)
        headers = {name.lower(): value for name, value in connection.headers.items()}
        reply = await outbound.client.request(
            "POST",
            url,
            headers | {"content-type": "application/json"},
            jsonio.dumps(dict(credentials.form)).encode(),
            may_be_private=may_be_private,
            tls=credentials.tls,
        )
        session.token = _token_in(reply, sign_in)
        if session.token:
            return session.token
        problem = {"host": url.host, "status": reply.status}
        if reply.status not in (400, 401, 403):
            raise BadGateway(_("%(host)s answered the sign-in with %(status)s, and no token.") % problem)
        session.refusal = _("%(host)s refused the sign-in (%(status)s). Check its settings.") % problem
        session.refused_until, session.refused_in = time.monotonic() + REFUSAL_SECONDS, config.epoch()
        raise BadGateway(session.refusal)


def _token_in(reply: outbound.Reply, sign_in: SignIn) -> str | None:
    try:
        token = jsonio.parse_object(reply.body).get(sign_in.token) if 200 <= reply.status < 300 else None
    except InvalidJson:
        return None
    return token if isinstance(token, str) and token.isascii() and token.isprintable() else None
