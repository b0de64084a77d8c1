"""allauth's OpenID Connect flow, for the one provider that the environment names."""

import logging
from typing import Any

from allauth.account.utils import get_next_redirect_url
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from requests import RequestException

from switchboard.accounts.mail import public_link
from switchboard.accounts.oidc import people
from switchboard.accounts.pages import notice

logger = logging.getLogger(__name__)

# The second is for a discovery document or an answer that lacks a field.
PROVIDER_FAULTS = (RequestException, KeyError)


class Client(OpenIDConnectOAuth2Adapter):
    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return public_link(reverse("oidc_callback"))


class Provider(OpenIDConnectProvider):
    oauth2_adapter_class = Client


class Adapter(DefaultSocialAccountAdapter):
    def get_provider(self, request: HttpRequest, provider: Any = None, client_id: Any = None) -> Provider:
        app = SocialApp(
            provider=Provider.id,
            # Accounts are filed under this, and a subject is unique only within its issuer.
            provider_id=settings.OIDC_ISSUER,
            name=settings.OIDC_NAME,
            client_id=settings.OIDC_CLIENT_ID,
            secret=settings.OIDC_CLIENT_SECRET,
            settings={
                "server_url": settings.OIDC_ISSUER,
                "scope": settings.OIDC_SCOPES,
                "oauth_pkce_enabled": True,
            },
        )
        return Provider(request, app=app)

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if not people.admit(request, sociallogin):
            text = _("You are in no group that may use this server. Ask whoever runs it.")
            raise ImmediateHttpResponse(notice(request, _("You are not signed in"), text, 403))

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Any,
        error: Any = None,
        exception: Any = None,
        extra_context: Any = None,
    ) -> None:
        cause = exception or request.GET.get("error", "an old or unknown state")[:200]
        raise ImmediateHttpResponse(_failure(request, cause, 401))


def start(request: HttpRequest) -> HttpResponse:
    """Reached by a link, since the CSP lets no form lead to another site."""
    provider = Adapter().get_provider(request)
    try:
        response: HttpResponse = provider.redirect(request, "login", get_next_redirect_url(request))
    except PROVIDER_FAULTS as error:
        return _failure(request, error, 502)
    return response


def callback(request: HttpRequest) -> HttpResponse:
    try:
        response: HttpResponse = OAuth2CallbackView.adapter_view(Client(request, settings.OIDC_ISSUER))(
            request
        )
    except PROVIDER_FAULTS as error:
        return _failure(request, error, 502)
    return response


def _failure(request: HttpRequest, cause: object, status: int) -> HttpResponse:
    logger.warning("Signing in with %s failed: %r", settings.OIDC_ISSUER, cause)
    text = _("Signing in with {provider} did not finish. Try again. The server's log has the cause.")
    return notice(request, _("You are not signed in"), text.format(provider=settings.OIDC_NAME), status)
