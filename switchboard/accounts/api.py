from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from switchboard.accounts.auth import BearerAuthentication, user_of
from switchboard.accounts.models import ApiToken, User
from switchboard.accounts.tokens import create_token, revoke_tokens, token_making_another
from switchboard.core.errors import NotFound


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class UserSerializer(serializers.ModelSerializer[User]):
    class Meta:
        model = User
        fields = ["id", "username", "role"]


class TokenSerializer(serializers.ModelSerializer[ApiToken]):
    class Meta:
        model = ApiToken
        fields = ["id", "name", "prefix", "is_mcp_only", "created_at"]


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(read_only=True, help_text="Shown this once.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "token"]


class Me(generics.RetrieveAPIView[User]):
    """The signed-in user."""

    serializer_class = UserSerializer

    def get_object(self) -> User:
        return user_of(self.request)


class Tokens(generics.ListAPIView[ApiToken]):
    """Your API tokens."""

    serializer_class = TokenSerializer

    def get_queryset(self) -> QuerySet[ApiToken]:
        return ApiToken.objects.filter(user=self.request.user.pk, revoked_at=None)

    @extend_schema(responses={201: NewTokenSerializer})
    def post(self, request: Request) -> Response:
        form = TokenSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        if isinstance(request.auth, ApiToken):
            token_making_another.send(ApiToken, token=request.auth)
        record, secret = create_token(user_of(request), **form.validated_data)
        return Response({**TokenSerializer(record).data, "token": secret}, 201)


class Token(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        """Revoke a token, and close its sockets."""
        if not revoke_tokens(user_of(request).tokens.filter(pk=id)):
            raise NotFound("token")
        return Response(status=204)


urlpatterns = [
    path("me", Me.as_view()),
    path("tokens", Tokens.as_view()),
    path("tokens/<uuid:id>", Token.as_view()),
]
