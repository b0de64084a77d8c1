"""Taking all of one's data out, and deleting one's account."""

from django.contrib import auth
from django.http import StreamingHttpResponse
from django.urls import path
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.api.files import Download
from chat.archive import download
from switchboard.accounts import leaving
from switchboard.accounts.auth import user_of
from switchboard.core.errors import Forbidden


class Confirmation(serializers.Serializer[None]):
    password = serializers.CharField(trim_whitespace=False, default="", allow_blank=True, max_length=4096)
    username = serializers.CharField(default="", allow_blank=True, help_text="If you have no password.")


class Archive(Download):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request) -> StreamingHttpResponse:
        """All your data as one ZIP, which can be imported again."""
        user = user_of(request)
        name = f"switchboard-{user.username}-{timezone.now():%Y-%m-%d}.zip"
        headers = {
            "Content-Disposition": content_disposition_header(True, name) or "",
            "Cache-Control": "no-store",
            "X-Accel-Buffering": "no",
        }
        return StreamingHttpResponse(download.pieces(user), content_type="application/zip", headers=headers)


class Leaving(APIView):
    @extend_schema(
        responses={200: {"type": "object", "properties": {"asks_for": {"enum": ["password", "username"]}}}}
    )
    def get(self, request: Request) -> Response:
        """What deleting your account asks for."""
        return Response({"asks_for": "password" if user_of(request).has_usable_password() else "username"})

    @extend_schema(request=Confirmation, responses={204: None})
    def post(self, request: Request) -> Response:
        """Delete your account and all its data, for good."""
        form, user = Confirmation(data=request.data), user_of(request)
        form.is_valid(raise_exception=True)
        if user.has_usable_password():
            leaving.confirm_identity(request._request, user, form.validated_data["password"])
        elif not isinstance(request.successful_authenticator, SessionAuthentication):
            raise Forbidden(_("An API token alone cannot delete an account. Sign in, or ask an admin."))
        elif form.validated_data["username"].casefold() != user.username.casefold():
            raise Forbidden(_("That is not your user name."))
        leaving.delete_account(user)
        auth.logout(request._request)
        return Response(status=204)


urlpatterns = [
    path("me/archive", Archive.as_view()),
    path("me/deletion", Leaving.as_view()),
]
