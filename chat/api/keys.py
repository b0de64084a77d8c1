"""A provider's key pool. A key goes in, and never comes out."""

from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.models import KeyState, ProviderKey
from chat.providers import actions, catalog, choices, pool
from switchboard.accounts.auth import IsAdmin
from switchboard.core.errors import NotFound


class SetbackSerializer(serializers.ModelSerializer[KeyState]):
    class Meta:
        model = KeyState
        fields = ["setback", "until", "is_certain", "model"]


class KeySerializer(serializers.ModelSerializer[ProviderKey]):
    state = serializers.SerializerMethodField()
    position = serializers.IntegerField(min_value=0, max_value=10_000)

    class Meta:
        model = ProviderKey
        fields = ["id", "label", "position", "is_pinned", "model_patterns", "state"]

    @extend_schema_field(SetbackSerializer(allow_null=True))
    def get_state(self, key: ProviderKey) -> Any:
        return (state := pool.setback_of(key)) and SetbackSerializer(state).data

    def update(self, instance: ProviderKey, validated_data: dict[str, Any]) -> ProviderKey:
        for name, value in validated_data.items():
            setattr(instance, name, value)
        pool.save_key(instance, validated_data.get("position"))
        return instance


class NewKeySerializer(serializers.Serializer[Any]):
    api_key = serializers.CharField(write_only=True, default="")
    import_key = serializers.BooleanField(
        default=False, help_text="Take the key that is on the server's machine."
    )
    name = serializers.CharField(max_length=100, default="", allow_blank=True, help_text="Its label.")


class Keys(APIView):
    permission_classes = [IsAdmin]

    @extend_schema(summary="Test a key and add it", request=NewKeySerializer, responses={201: KeySerializer})
    def post(self, request: Request, id: UUID) -> Response:
        form = NewKeySerializer(data=request.data)
        form.is_valid(raise_exception=True)
        entered = form.validated_data
        provider = actions.provider_with(id)
        secret = (
            choices.local_key_for(catalog.upstream_of(provider))
            if entered["import_key"]
            else entered["api_key"]
        )
        key = pool.add_key(provider, secret, entered["name"])
        return Response(KeySerializer(key).data, 201)


class KeyDetail(APIView):
    permission_classes = [IsAdmin]

    @extend_schema(summary="Label, move or pin a key", request=KeySerializer, responses=KeySerializer)
    def patch(self, request: Request, id: UUID, key_id: int) -> Response:
        form = KeySerializer(_key(id, key_id), data=request.data, partial=True)
        form.is_valid(raise_exception=True)
        form.save()
        return Response(form.data)

    @extend_schema(summary="Remove a key", responses={204: None})
    def delete(self, request: Request, id: UUID, key_id: int) -> Response:
        _key(id, key_id).delete()
        return Response(status=204)


class KeyRevival(APIView):
    permission_classes = [IsAdmin]

    @extend_schema(summary="Put a cooled or disabled key back in use", request=None, responses=KeySerializer)
    def post(self, request: Request, id: UUID, key_id: int) -> Response:
        pool.revive([key := _key(id, key_id)])
        return Response(KeySerializer(key).data)


def _key(provider_id: UUID, key_id: int) -> ProviderKey:
    if found := actions.provider_with(provider_id).keys.filter(pk=key_id).first():
        return found
    raise NotFound("key")


urlpatterns = [
    path("admin/providers/<uuid:id>/keys", Keys.as_view()),
    path("admin/providers/<uuid:id>/keys/<int:key_id>", KeyDetail.as_view()),
    path("admin/providers/<uuid:id>/keys/<int:key_id>/revive", KeyRevival.as_view()),
]
