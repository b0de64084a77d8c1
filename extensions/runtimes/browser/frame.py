"""The two sandboxed documents: one starts an extension's Worker, and one shows an extension's HTML."""

from csp.constants import NONCE, NONE, SELF, UNSAFE_EVAL, UNSAFE_INLINE
from csp.decorators import csp
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_sameorigin
from django.views.decorators.http import require_safe

# A blob Worker inherits this policy and the frame's opaque origin, so it has no network, no
# storage and no eval. `sandbox` is repeated here for whoever opens the URL outside our page.
POLICY = {
    "sandbox": ["allow-scripts"],
    "default-src": [NONE],
    "script-src": [NONCE, "blob:"],
    "worker-src": ["blob:"],
    "base-uri": [NONE],
    "form-action": [NONE],
    "frame-ancestors": [SELF],
}

# What is shown may run freely, since it has no origin. It still cannot fetch anything.
VISIBLE_POLICY = POLICY | {
    "script-src": [UNSAFE_INLINE, UNSAFE_EVAL, "blob:"],
    "style-src": [UNSAFE_INLINE, "blob:"],
    "img-src": ["data:", "blob:"],
    "font-src": ["data:", "blob:"],
    "media-src": ["data:", "blob:"],
}


@csp(VISIBLE_POLICY)
@require_safe
def visible_frame(request: HttpRequest) -> HttpResponse:
    return render(request, "frame.html")


@csp(POLICY)
@xframe_options_sameorigin
@never_cache
@require_safe
def frame(request: HttpRequest) -> HttpResponse:
    """Needs no sign-in: it holds nothing until the page hands it a script."""
    return render(request, "sandbox.html")
