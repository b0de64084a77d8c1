"""The page, the health check, and what is said when no route matches."""

from csp.decorators import csp_update
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from chat.api.shelves import first_sight
from chat.providers.catalog import list_models
from extensions.api.shapes import describe_running
from extensions.models import Policy
from switchboard.accounts.api import UserSerializer
from switchboard.accounts.auth import user_of
from switchboard.core.errors import NotFound

FRAMES = ("sandbox", "frame", "mcp_app")


@require_safe
@never_cache
@login_required
def page(request: HttpRequest, **place_in_page: object) -> HttpResponseBase:
    # Not 'self': a frame could then navigate to any of our URLs, with data in it.
    origins = [f"{request.scheme}://{request.get_host()}", *settings.CSRF_TRUSTED_ORIGINS]
    allow_sandbox = csp_update(
        {"frame-src": [origin + reverse(name) for origin in origins for name in FRAMES]}
    )
    return allow_sandbox(_render_page)(request)


def _render_page(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    boot = {
        "base": settings.BASE_PATH,
        "csrf_token": get_token(request),
        "user": UserSerializer(user).data,
        "models": list_models(user.pk),
        **first_sight(request),
        "extensions": describe_running(user.pk),
        "user_installs": Policy.current().user_installs,
        "languages": settings.LANGUAGES,
        "chosen_language": request.COOKIES.get(settings.LANGUAGE_COOKIE_NAME, ""),
    }
    return render(request, "page.html", {"boot": boot})


@require_POST
def choose_language(request: HttpRequest) -> HttpResponse:
    """Django's `set_language` cannot go back to following the browser."""
    response, code = HttpResponse(status=204), request.POST.get("language", "")
    response.set_cookie(
        settings.LANGUAGE_COOKIE_NAME,
        code if (is_known := code in dict(settings.LANGUAGES)) else "",
        max_age=settings.LANGUAGE_COOKIE_AGE if is_known else 0,
        path=settings.LANGUAGE_COOKIE_PATH,
        secure=settings.IS_HTTPS,
        httponly=True,
        samesite="Lax",
    )
    return response


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"error": NotFound("route, or no such id in it").body()}, status=404)
