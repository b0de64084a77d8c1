"""A user's own personas. Those shared with them are in the list of models, without their instructions."""

from typing import Any

from django.contrib.auth.models import Group
from django.db.models import Prefetch, QuerySet
from django.urls import path
from django.utils.translation import gettext as _
from rest_framework import generics, serializers

from chat.models import Persona
from chat.models.conversations import MAX_TEXT_CHARACTERS
from chat.models.personas import MAX_PERSONAS
from chat.providers import catalog
from chat.providers.errors import ModelNotFound
from chat.providers.parameters import Parameters
from switchboard.accounts.auth import user_of
from switchboard.core.errors import Invalid, NotFound
from switchboard.core.jsonio import JsonObject
from switchboard.core.rest import Pagination
from switchboard.core.shapes import validated


def _groups_for(request: Any) -> QuerySet[Group]:
    """Those that the user may share with."""
    return Group.objects.all() if request.user.is_superuser else Group.objects.filter(user=request.user.pk)


def _personas_of(request: Any) -> QuerySet[Persona]:
    """Without the groups that the user has left, which a form could neither show nor send back."""
    still_shared = Prefetch("groups", _groups_for(request))
    return Persona.objects.filter(user=request.user.pk).prefetch_related(still_shared)


class SharedWith(serializers.PrimaryKeyRelatedField[Group]):
    def get_queryset(self) -> QuerySet[Group]:
        return _groups_for(self.context["request"])


class PersonaSerializer(serializers.ModelSerializer[Persona]):
    model_id = serializers.CharField(read_only=True, help_text="Give this wherever a model is named.")
    parameters = serializers.DictField(required=False, help_text="temperature, top_p, max_tokens, effort")
    tools = serializers.ListField(
        child=serializers.CharField(max_length=300),
        max_length=2000,
        allow_null=True,
        required=False,
        help_text="Extensions' ids, and EXTENSION/TOOL. Null allows all that the user has.",
    )
    groups = SharedWith(many=True, required=False, pk_field=serializers.IntegerField())

    class Meta:
        model = Persona
        fields = [
            *("id", "model_id", "name", "description", "system_prompt", "model", "parameters", "tools"),
            *("groups", "created_at"),
        ]
        read_only_fields = ["created_at"]
        extra_kwargs = {"system_prompt": {"max_length": MAX_TEXT_CHARACTERS, "trim_whitespace": False}}

    def validate_parameters(self, given: JsonObject) -> JsonObject:
        return validated(Parameters, given).as_stored()

    def validate_model(self, model_id: str) -> str:
        models = catalog.list_models(user_of(self.context["request"]).pk)
        if not any(model["id"] == model_id and not model["persona"] for model in models):
            raise ModelNotFound(model_id)
        return model_id


class Personas(generics.ListCreateAPIView[Persona]):
    """Your personas, the newest first."""

    serializer_class = PersonaSerializer

    def get_queryset(self) -> QuerySet[Persona]:
        return _personas_of(self.request)

    def perform_create(self, serializer: serializers.BaseSerializer[Persona]) -> None:
        if self.get_queryset().count() >= MAX_PERSONAS:
            raise Invalid(_("You may have {count} personas. Delete one first.").format(count=MAX_PERSONAS))
        serializer.save(user=self.request.user)


class PersonaDetail(generics.RetrieveUpdateDestroyAPIView[Persona]):
    """One of your personas."""

    serializer_class = PersonaSerializer
    http_method_names = ["get", "head", "patch", "delete"]

    def get_object(self) -> Persona:
        if found := _personas_of(self.request).filter(pk=self.kwargs["id"]).first():
            return found
        raise NotFound("persona")


class GroupSerializer(serializers.ModelSerializer[Group]):
    class Meta:
        model = Group
        fields = ["id", "name"]


class ByName(Pagination):
    ordering = "name"


class Groups(generics.ListAPIView[Group]):
    """The groups that you may share a persona with: your own, or all for an admin."""

    serializer_class = GroupSerializer
    pagination_class = ByName

    def get_queryset(self) -> QuerySet[Group]:
        return _groups_for(self.request)


urlpatterns = [
    path("personas", Personas.as_view()),
    path("personas/<uuid:id>", PersonaDetail.as_view()),
    path("groups", Groups.as_view()),
]
