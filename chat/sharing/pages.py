"""What a link's reader gets. Nothing here knows or asks who they are."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from chat.files import serving
from chat.files.store import file_for
from chat.models import Share
from chat.sharing.links import live_shares
from switchboard.core.errors import SwitchboardError

View = Callable[..., HttpResponseBase]


def _for_link_holders(view: View) -> View:
    @require_safe
    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, token: str, **captured: Any) -> HttpResponseBase:
        try:
            response = view(request, get_object_or_404(live_shares(), token=token), **captured)
        except Http404, SwitchboardError:
            response = render(request, "share_missing.html", status=404)
        response["X-Robots-Tag"] = "noindex, nofollow, noarchive"
        response["Referrer-Policy"] = "no-referrer"
        return response

    return guarded


@_for_link_holders
def page(request: HttpRequest, share: Share) -> HttpResponse:
    boot = {
        "url": reverse("share", args=[share.token]),
        "title": share.title,
        "created_at": share.created_at,
        "message_count": share.message_count,
    }
    return render(request, "share.html", {"boot": boot})


@_for_link_holders
def messages(request: HttpRequest, share: Share, number: int) -> HttpResponse:
    return HttpResponse(get_object_or_404(share.pages.all(), number=number).messages, "application/json")


@_for_link_holders
def image(request: HttpRequest, share: Share, id: UUID) -> HttpResponseBase:
    if str(id) not in share.image_ids:
        raise Http404
    return serving.image_of(file_for(share.conversation.user_id, id))


urlpatterns = [
    path("s/<slug:token>", page, name="share"),
    path("s/<slug:token>/pages/<int:number>", messages),
    path("s/<slug:token>/images/<uuid:id>", image),
]
