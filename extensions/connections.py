"""`ctx.net`: the server calls a service that the manifest declares, and adds the secret."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote
from uuid import UUID

from django.utils.translation import gettext as _
from pydantic import Base64Bytes, BaseModel, Field
from yarl import URL

from extensions import permissions, registry, releases
from extensions.credentials import Credentials, credentials_of, signed_in
from extensions.manifest import Connection, HeaderName, HeaderText
from switchboard.accounts.models import User
from switchboard.core import db, jsonio, outbound
from switchboard.core.errors import BadGateway, Conflict, Forbidden, Invalid
from switchboard.core.secrets import MASK, spellings
from tools import ledger

READS = ("GET", "HEAD")
REDIRECTS = (301, 302, 303, 307, 308)
MAX_REDIRECTS = 5
# Others can change the method, the path or the caller, or fetch an echoed secret a slice at a time.
FREE_HEADERS = {"accept", "accept-language", "content-type", "if-match", "if-modified-since", "if-none-match"}
HIDDEN_HEADERS = {"set-cookie", "content-encoding", "content-length", "transfer-encoding", "connection"}


class ConnectionRequest(BaseModel):
    method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    path: str = Field(
        pattern="^/", max_length=8000, description="Below the connection's URL, with any query."
    )
    headers: dict[HeaderName, HeaderText] = {}
    body_base64: Base64Bytes | None = None


class ConnectionReply(BaseModel):
    status: int
    headers: dict[str, str]
    body_base64: str


@dataclass(frozen=True, slots=True)
class Route:
    """Where one user's requests on one connection may go."""

    connection: Connection
    base: URL
    credentials: Credentials
    may_be_private: bool

    def allows(self, method: str, url: URL) -> bool:
        prefix = self.base.raw_path.rstrip("/")
        if url.origin() != self.base.origin() or not f"{url.raw_path}/".startswith(f"{prefix}/"):
            return False
        path = url.raw_path.removeprefix(prefix) or "/"
        # Here the routes are all that stands between a user and the rest of what the admin's secret
        # opens, and many servers read an encoded slash as a slash.
        readings = [path, unquote(path)] if self.credentials.is_admins else [path]
        return not _climbs(path) and any(
            all(permissions.route_matches(route, method, each) for each in readings)
            for route in self.connection.allow
        )

    async def secret(self, stale: str | None = None) -> str | None:
        return await signed_in(
            self.connection, self.base, self.credentials, may_be_private=self.may_be_private, stale=stale
        )


def _climbs(path: str) -> bool:
    """Whether some server could read a step upwards into it, after decoding it once or twice."""
    return any(
        segment.split(";")[0].strip() == ".." for segment in re.split(r"[/\\]", unquote(unquote(path)))
    )


async def call(user_id: UUID, extension_id: str, name: str, request: ConnectionRequest) -> outbound.Reply:
    if stray := sorted(header for header in request.headers if header.lower() not in FREE_HEADERS):
        raise Invalid(
            _("headers: {names} can only be set in the connection's manifest.").format(names=", ".join(stray))
        )
    authorise = db.read if request.method in READS else db.write
    route, url = await authorise(_authorise, user_id, extension_id, name, request)
    secrets = [await route.secret()]
    for _unused in range(MAX_REDIRECTS + 1):
        reply = await _hop(route, url, request, secrets[-1])
        if reply.status == 401 and route.connection.sign_in and url.origin() == route.base.origin():
            secrets.append(await route.secret(stale=secrets[-1]))
            reply = await _hop(route, url, request, secrets[-1])
        if request.method not in READS or reply.status not in REDIRECTS or "location" not in reply.headers:
            return _without_secrets(reply, [*filter(None, secrets)])
        url = _redirected(route, url, request.method, reply.headers["location"])
    raise BadGateway(
        _("{host} redirected more than {limit} times.").format(host=route.base.host, limit=MAX_REDIRECTS)
    )


def _authorise(user_id: UUID, extension_id: str, name: str, request: ConnectionRequest) -> tuple[Route, URL]:
    running = registry.running_named(user_id, extension_id)
    running.require(f"net:{name}")
    connection, settings = running.manifest.connections[name], running.settings
    if not (base := settings.base_url(connection)):
        raise Conflict(
            _("The setting {url_setting} of {extension_id} has not been filled in.").format(
                url_setting=connection.url_setting, extension_id=extension_id
            )
        )
    credentials = credentials_of(connection, settings)
    route = Route(connection, URL(base), credentials, settings.is_entered_by_admin(connection))
    url = URL(base + request.path).with_fragment(None)
    if not route.allows(request.method, url):
        raise Forbidden(
            _('The connection {name} does not allow "{method} {path}".').format(
                name=name, method=request.method, path=request.path[:200]
            )
        )
    if credentials.is_admins and request.method not in READS:
        if not ledger.has_approved_call_running(user_id, running.release.pk.hex):
            raise Forbidden(
                _("A write with an admin's secret needs an approved tool call that is still running.")
            )
        username = User.objects.get(pk=user_id).username
        releases.log(
            running.extension, username, "wrote with its secret", f"{request.method} {url.with_query(None)}"
        )
    return route, url


async def _hop(route: Route, url: URL, request: ConnectionRequest, secret: str | None) -> outbound.Reply:
    is_home = url.origin() == route.base.origin()
    headers = {name.lower(): value for name, value in request.headers.items()}
    if is_home:
        headers |= {name.lower(): value for name, value in route.connection.headers.items()}
        if secret:
            headers[route.connection.secret_header.lower()] = route.connection.secret_prefix + secret
    may_be_private, tls = (route.may_be_private, route.credentials.tls) if is_home else (False, None)
    return await outbound.client.request(
        request.method,
        url,
        headers,
        request.body_base64,
        may_be_private=may_be_private,
        tls=tls,
        max_bytes=route.connection.max_reply_mb << 20,
    )


def _redirected(route: Route, url: URL, method: str, location: str) -> URL:
    try:
        target = url.join(URL(location))
        is_home = target.origin() == route.base.origin()
    except ValueError:
        raise BadGateway(
            _("{host} redirected to something that is not a URL.").format(host=url.host)
        ) from None
    # Both ends must be allowed: once away, the way back is not the service's own choice.
    if is_home and not (route.allows(method, url) and route.allows(method, target)):
        raise Forbidden(
            _("{host} redirected to a path that the connection does not allow.").format(host=url.host)
        )
    return target.with_user(None)


def _without_secrets(reply: outbound.Reply, secrets: list[str]) -> outbound.Reply:
    """Services often quote a key back, in an error or an account page."""
    headers = {
        name: jsonio.clean_text(value) for name, value in reply.headers.items() if name not in HIDDEN_HEADERS
    }
    body = reply.body
    for spelling in spellings(secrets):
        headers = {name: value.replace(spelling, MASK) for name, value in headers.items()}
        body = body.replace(spelling.encode(), MASK.encode())
    return outbound.Reply(reply.status, headers, body)
