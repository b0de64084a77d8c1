"""The providers that an admin sets up."""

from typing import Any, cast
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.api.keys import KeySerializer
from chat.models import Provider
from chat.providers import actions, catalog, choices, kinds
from chat.providers.presets import PRESETS
from switchboard.accounts.auth import IsAdmin
from switchboard.core.rest import page_of


def _page(name: str, /, **fields: serializers.Field[Any, Any, Any, Any]) -> Any:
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
    allowed_models = _optional_text(
        max_length=10_000, help_text="Names with commas between them, where * stands for anything"
    )
    options = serializers.DictField(required=False, help_text="Those that its preset lists")
    sole_user = _optional_text(help_text="The name of the only user who may use it")
    import_key = serializers.BooleanField(
        required=False, help_text="Take the key that is on the server's machine"
    )


class ProviderSerializer(serializers.ModelSerializer[Provider]):
    models = serializers.SerializerMethodField(help_text="The ids of those that are on offer.")
    listed = serializers.SerializerMethodField(help_text="The names of all that it has.")
    keys = KeySerializer(many=True, read_only=True)
    options = serializers.DictField(required=False)

    class Meta:
        model = Provider
        fields = ["id", "name", "kind", "base_url", "models", "listed", "keys", "allowed_models", "options"]
        read_only_fields = ["name", "kind", "base_url"]

    def validate_options(self, options: dict[str, Any]) -> Any:
        provider = cast(Provider, self.instance)
        actions.choose(provider, options, has_key=provider.keys.exists())
        return provider.options

    def get_models(self, provider: Provider) -> list[str]:
        rows = catalog.on_offer(provider.models.filter(is_embedding=False).order_by("position"))
        return [str(row) for row in rows]

    def get_listed(self, provider: Provider) -> list[str]:
        return list(
            provider.models.filter(is_withdrawn=False).order_by("position").values_list("name", flat=True)
        )


class PresetList(APIView):
    permission_classes = [IsAdmin]

    @extend_schema(
        summary="List the providers that can be added by name",
        responses=_page(
            "Preset",
            **{field: serializers.CharField() for field in ("id", "label", "kind", "base_url", "hint")},
            needs_key=serializers.BooleanField(),
            options=serializers.ListField(
                child=serializers.DictField(), help_text="Each has name, label, help and is_flag"
            ),
            **{field: serializers.BooleanField() for field in ("asks_for_user", "signs_in", "reports_usage")},
            local_key_source=serializers.CharField(help_text="Where import_key looks, if it is of use"),
        ),
    )
    def get(self, request: Request) -> Response:
        return Response(
            page_of([preset.as_json() | choices.form_of(preset.kind) for preset in PRESETS.values()])
        )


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


class ProviderTrial(APIView):
    permission_classes = [IsAdmin]

    @extend_schema(
        summary="List a provider's models without adding it",
        request=NewProviderSerializer,
        responses=_page("ListedModel", name=serializers.CharField()),
    )
    def post(self, request: Request) -> Response:
        form = NewProviderSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        entered = form.validated_data
        tested = actions.try_provider(
            entered["name"],
            **{name: entered.get(name) or "" for name in ("preset", "kind", "base_url")},
            keys=[entered.get("api_key") or ""],
            models=entered.get("models", ()),
            options=entered.get("options"),
            sole_user_id=choices.user_named(entered.get("sole_user") or ""),
            import_key=entered.get("import_key", False),
        )
        return Response(page_of([{"name": listing.name} for listing in tested.listings]))


class ProviderDetail(APIView):
    permission_classes = [IsAdmin]

    @extend_schema(
        summary="Change the allow-list or the options",
        request=ProviderSerializer,
        responses=ProviderSerializer,
    )
    def patch(self, request: Request, id: UUID) -> Response:
        form = ProviderSerializer(actions.provider_with(id), data=request.data, partial=True)
        form.is_valid(raise_exception=True)
        form.save()
        return Response(form.data)

    @extend_schema(summary="Remove a provider; its chats stay", responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        actions.provider_with(id).delete()
        return Response(status=204)


class ProviderRefresh(APIView):
    permission_classes = [IsAdmin]

    @extend_schema(summary="Fetch a provider's models again", request=None, responses=ProviderSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        actions.refresh_models(provider := actions.provider_with(id))
        return Response(ProviderSerializer(provider).data)


urlpatterns = [
    path("admin/provider-presets", PresetList.as_view()),
    path("admin/provider-trials", ProviderTrial.as_view()),
    path("admin/providers", ProviderList.as_view()),
    path("admin/providers/<uuid:id>", ProviderDetail.as_view()),
    path("admin/providers/<uuid:id>/refresh", ProviderRefresh.as_view()),
]
