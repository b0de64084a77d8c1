"""An MCP app's page, served into a frame with no origin and only the network that was reviewed."""

import asyncio
from typing import TYPE_CHECKING
from uuid import UUID

from asgiref.sync import async_to_sync
from csp.constants import NONE, SELF, UNSAFE_EVAL, UNSAFE_INLINE
from csp.decorators import csp
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_sameorigin
from django.views.decorators.http import require_safe

from extensions import registry
from extensions.manifest import AppSection
from extensions.runtimes.mcp.address import NeedsSignIn, Unreachable
from extensions.runtimes.mcp.pool import pool
from switchboard.accounts.auth import user_of
from switchboard.core.errors import BadGateway, NotFound, SwitchboardError
from tools.protocol import ToolError

if TYPE_CHECKING:
    from extensions.runtimes.mcp.client.link import Link

READING_SECONDS = 30


@xframe_options_sameorigin
@require_safe
@never_cache
@login_required
def frame(request: HttpRequest) -> HttpResponseBase:
    user_id, reviewed = user_of(request).pk, None
    try:
        installed = registry.running_named(user_id, request.GET.get("extension", ""))
        apps = {tool.name: tool.app for tool in installed.manifest.tools}
        if not (app := apps.get(request.GET.get("tool", ""))):
            raise NotFound("app")
        response = HttpResponse(async_to_sync(_read)(installed.extension.pk, user_id, app.uri))
        reviewed = app
    except SwitchboardError as error:
        response = render(request, "mcp_app_missing.html", {"reason": error.message}, status=error.status)
    response["Referrer-Policy"] = "no-referrer"
    return csp(_policy(reviewed))(lambda _: response)(request)


async def _read(extension_id: UUID, user_id: UUID, uri: str) -> str:
    async def read(link: Link) -> str:
        await link.listing()
        return await link.page(uri)

    try:
        return await asyncio.wait_for(pool.use(extension_id, user_id, read), READING_SECONDS)
    except NeedsSignIn:
        raise BadGateway(_("Sign in to its service again.")) from None
    except Unreachable, ToolError, TimeoutError:
        raise BadGateway(_("Its MCP server did not send the page.")) from None


def _policy(app: AppSection | None) -> dict[str, list[str]]:
    asked = app.csp if app else {}
    resources = ["data:", "blob:", *asked.get("resourceDomains", [])]
    return {
        # Repeated from the frame's attribute, for whoever opens the URL outside our page.
        "sandbox": ["allow-scripts", "allow-forms"],
        "default-src": [NONE],
        # The page is all its server's own code, so eval gives it nothing more.
        "script-src": [UNSAFE_INLINE, UNSAFE_EVAL, *resources],
        "style-src": [UNSAFE_INLINE, *resources],
        "img-src": resources,
        "font-src": resources,
        "media-src": resources,
        "connect-src": asked.get("connectDomains") or [NONE],
        "frame-src": asked.get("frameDomains") or [NONE],
        "base-uri": asked.get("baseUriDomains") or [NONE],
        "form-action": [NONE],
        "frame-ancestors": [SELF],
    }
