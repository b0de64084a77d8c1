"""Imported when first used, since allauth's views bring in a large library for passkeys."""

from allauth.mfa.base import views
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect


def ask_for_code(request: HttpRequest) -> HttpResponseBase:
    # allauth takes a form without a code for a passkey's, and those are not offered.
    if request.method == "POST" and "code" not in request.POST:
        return redirect("mfa_authenticate")
    response: HttpResponseBase = views.authenticate(request)
    return response
