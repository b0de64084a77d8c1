"""The models that a user may ask, and the providers that an admin sets up."""

from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.models import Provider
from chat.providers import actions, catalog, kinds
from chat.providers.presets import PRESETS
from switchboard.accounts.auth import IsAdmin, user_of
from switchboard.core.errors import NotFound
from switchboard.core.rest import page_of


def _page(name: str, /, **fields: "serializers.Field[Any, Any, Any, Any]") -> Any:
    results = inline_serializer(name, fields, many=True)
    return inline_serializer(
        f"{name}Page", {"results": results, "next_cursor": serializers.CharField(allow_null=True)}
    )


def _optional_text(**options: Any) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, allow_null=True, **options)


class NewProviderSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    preset = _optional_text()
    kind = _optional_text(help_text=f"One of {', '.join(kinds.KINDS)}")
    base_url = _optional_text(max_length=2000)
    api_key = _optional_text(write_only=True)
    models = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        max_length=100,
        help_text="Models that the provider does not list, such as Azure deployments",
    )


class ProviderSerializer(serializers.ModelSerializer[Provider]):
    models = serializers.SerializerMethodField()

    class Meta:
        model = Provider
        fields = ["id", "name", "kind", "base_url", "models"]

    def get_models(self, provider: Provider) -> list[str]:
        rows = provider.models.filter(is_hidden=False, is_withdrawn=False).order_by("position")
        return [f"{provider.name}/{name}" for name in rows.values_list("name", flat=True)]


class ModelList(APIView):
    @extend_schema(
        summary="List the models that you may use",
        responses=_page(
            "Model",
            id=serializers.CharField(),
            name=serializers.CharField(),
            provider=serializers.CharField(),
            stand_in=serializers.BooleanField(help_text="True for Loopback, which is not a language model"),
            capabilities=inline_serializer(
                "Capabilities",
                {
                    "tools": serializers.BooleanField(),
                    "context_window": serializers.IntegerField(allow_null=True),
                    "pricing": inline_serializer(
                        "Pricing",
                        {"input": serializers.FloatField(), "output": serializers.FloatField()},
                        allow_null=True,
                        help_text="US dollars per million tokens, or null where it is unknown",
                    ),
                },
            ),
        ),
    )
    def get(self, request: Request) -> Response:
        return Response(page_of(catalog.list_models(user_of(request).pk)))


class PresetList(APIView):
    permission_classes = [IsAdmin]

    @extend_schema(
        summary="List the providers that can be added by name",
        responses=_page(
            "Preset",
            **{field: serializers.CharField() for field in ("id", "label", "kind", "base_url", "hint")},
            needs_key=serializers.BooleanField(),
        ),
    )
    def get(self, request: Request) -> Response:
        return Response(page_of([preset.as_json() for preset in PRESETS.values()]))


class ProviderList(generics.ListAPIView[Provider]):
    permission_classes = [IsAdmin]
    serializer_class = ProviderSerializer
    queryset = Provider.objects.exclude(kind=kinds.LOOPBACK)

    @extend_schema(
        summary="Test a provider and add it",
        request=NewProviderSerializer,
        responses={201: ProviderSerializer},
    )
    def post(self, request: Request) -> Response:
        form = NewProviderSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        fields = {name: value for name, value in form.validated_data.items() if value}
        provider = actions.add_provider(keys=[fields.pop("api_key", "")], **fields)
        return Response(ProviderSerializer(provider).data, 201)


class ProviderDetail(APIView):
    permission_classes = [IsAdmin]

    @extend_schema(summary="Remove a provider; its chats stay", responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        _provider(id).delete()
        return Response(status=204)


class ProviderRefresh(APIView):
    permission_classes = [IsAdmin]

    @extend_schema(summary="Fetch a provider's models again", request=None, responses=ProviderSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        actions.refresh_models(provider := _provider(id))
        return Response(ProviderSerializer(provider).data)


def _provider(pk: UUID) -> Provider:
    if found := Provider.objects.exclude(kind=kinds.LOOPBACK).filter(pk=pk).first():
        return found
    raise NotFound("provider")


urlpatterns = [
    path("models", ModelList.as_view()),
    path("admin/provider-presets", PresetList.as_view()),
    path("admin/providers", ProviderList.as_view()),
    path("admin/providers/<uuid:id>", ProviderDetail.as_view()),
    path("admin/providers/<uuid:id>/refresh", ProviderRefresh.as_view()),
]
