"""The pages where a user signs in to an MCP server."""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from asgiref.sync import async_to_sync
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods

from extensions import registry
from extensions.models import Extension, McpListing, OAuthRecord, Release
from extensions.runtimes.mcp.address import Unreachable
from extensions.runtimes.mcp.pool import Server, load_client, pool, server_of
from switchboard.accounts.auth import user_of
from switchboard.core import config
from switchboard.core.errors import SwitchboardError
from switchboard.core.jsonio import clean_text

if TYPE_CHECKING:
    from extensions.runtimes.mcp.client.oauth import Account


@require_http_methods(["GET", "POST"])
@never_cache
@login_required
def sign_in(request: HttpRequest, slug: str) -> HttpResponse:
    """Links to the other site, and does not redirect, so that the user sees where they are going."""
    server, account = _account(request, slug)
    user = user_of(request)
    if request.method == "POST":
        for model in (OAuthRecord, McpListing):
            model.objects.filter(extension=server.id, user=user).delete()
        config.changed()
        async_to_sync(pool.drop)(server.id, user.pk)
        return redirect("mcp_sign_in", slug)
    page = reverse("mcp_sign_in", args=[slug])
    origin = urlsplit(settings.PUBLIC_URL or request.build_absolute_uri())
    callback = f"{origin.scheme}://{origin.netloc}{page}/{{issuer_hash}}/callback"
    context: dict[str, object] = {"is_signed_in": async_to_sync(account.is_signed_in)()}
    try:
        url = async_to_sync(account.start)(_session_of(request), callback)
        context |= {"url": url, "host": urlsplit(url).netloc}
    except SwitchboardError as error:
        context["problem"] = error.message
    if user.is_superuser:
        waiting = Release.objects.filter(extension=server.id, review=Release.Review.PENDING)
        context["waiting"] = waiting.order_by("created_at").last()
    return _page(request, server, context)


@require_GET
@never_cache
@login_required
def callback(request: HttpRequest, slug: str, issuer_hash: str) -> HttpResponse:
    server, account = _account(request, slug)
    user_id = user_of(request).pk
    try:
        async_to_sync(account.finish)(_session_of(request), request.build_absolute_uri())
        async_to_sync(pool.drop)(server.id, user_id)
        async_to_sync(pool.use)(server.id, user_id, lambda link: link.listing())
    except SwitchboardError as error:
        return _page(request, server, {"problem": error.message}, error.status)
    except Unreachable as error:
        return _page(
            request,
            server,
            {"problem": _("You signed in, but the service then failed. {error}").format(error=error)},
            502,
        )
    return redirect("mcp_sign_in", slug)


def _page(
    request: HttpRequest, server: Server, context: dict[str, object], status: int = 200
) -> HttpResponse:
    name = Release(pk=server.release_id).manifest.name
    return render(
        request, "mcp_sign_in.html", {"name": name, "slug": server.address.slug, **context}, status=status
    )


def _account(request: HttpRequest, slug: str) -> tuple[Server, Account]:
    """An admin may sign in before choosing the audience, since that is how its tools are found."""
    user = user_of(request)
    extension = Extension.objects.filter(slug=clean_text(slug), owner=None, is_enabled=True).first()
    if not (extension and extension.release and extension.release.manifest.mcp.oauth):
        raise Http404
    if not (user.is_superuser or any(each.extension == extension for each in registry.running_for(user.pk))):
        raise Http404
    async_to_sync(load_client)()
    from extensions.runtimes.mcp.client.oauth import Account

    server = server_of(extension, extension.release)
    return server, Account(server.address, server.id, user.pk)


def _session_of(request: HttpRequest) -> str:
    return salted_hmac("mcp-sign-in", request.session.session_key or "", algorithm="sha256").hexdigest()


urlpatterns = [
    path("mcp-sign-in/<str:slug>", sign_in, name="mcp_sign_in"),
    path("mcp-sign-in/<str:slug>/<str:issuer_hash>/callback", callback),
]
