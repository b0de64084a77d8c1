from typing import Any
from uuid import UUID

from django.db.models import Count, QuerySet, Sum
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat import temporary, trash
from chat.api import shapes
from chat.api.messages import MessageDetail, Messages
from chat.api.shelves import LatestFirst, ShelfQuery, shelf
from chat.conversations import conversation_for
from chat.folders import folder_for
from chat.models import Conversation, Role, Status
from chat.models.conversations import MAX_TEXT_CHARACTERS
from chat.providers.parameters import Parameters
from chat.search import indexer
from switchboard.accounts.auth import user_of
from switchboard.core import bus, db
from switchboard.core.errors import Invalid
from switchboard.core.jsonio import JsonObject
from switchboard.core.shapes import validated


class ConversationSerializer(serializers.ModelSerializer[Conversation]):
    tools_off = serializers.ListField(child=serializers.CharField(), read_only=True)
    folder_id = serializers.UUIDField(required=False, allow_null=True)
    tags = serializers.ListField(child=serializers.CharField(max_length=50), max_length=20, required=False)

    class Meta:
        model = Conversation
        fields = [
            "id",
            "title",
            "system_prompt",
            "tools_off",
            "model",
            "parameters",
            "is_temporary",
            "forked_from_id",
            "created_at",
            "updated_at",
            "folder_id",
            "tags",
            "is_pinned",
            "is_archived",
            "is_unread",
        ]
        read_only_fields = ["model", "forked_from_id", "created_at", "updated_at", "is_unread"]
        extra_kwargs = {"system_prompt": {"max_length": MAX_TEXT_CHARACTERS, "trim_whitespace": False}}

    def validate_parameters(self, given: Any) -> JsonObject:
        try:
            return validated(Parameters, given).as_stored()
        except Invalid as error:
            raise serializers.ValidationError(error.message) from None

    def validate_tags(self, tags: list[str]) -> list[str]:
        return list(dict.fromkeys(tags))

    def validate(self, attrs: JsonObject) -> JsonObject:
        if self.instance and attrs.get("is_temporary") and not self.instance.is_temporary:
            raise serializers.ValidationError({"is_temporary": _("Only a new chat can be made temporary.")})
        if "is_temporary" in attrs:
            attrs["expires_at"] = temporary.expiry() if attrs["is_temporary"] else None
        if "title" in attrs:
            attrs["has_provisional_title"] = False
        if attrs.get("folder_id"):
            folder = folder_for(user_of(self.context["request"]).pk, attrs["folder_id"])
            if not self.instance:
                return {"model": folder.model, "system_prompt": folder.system_prompt, **attrs}
        return attrs

    def to_representation(self, instance: Conversation) -> JsonObject:
        return instance.as_json()

    def update(self, instance: Conversation, validated_data: JsonObject) -> Conversation:
        # Only these columns: saving the whole row could undo a message that arrived meanwhile.
        db.write_and_wait(Conversation.objects.filter(pk=instance.pk).update, **validated_data)
        if instance.is_temporary and validated_data.get("is_temporary") is False:
            db.write_and_wait(indexer.note_messages_of, instance.pk)
        return conversation_for(instance.user_id, instance.pk)


class ToolChoice(serializers.Serializer[None]):
    tools_off = serializers.ListField(
        child=serializers.CharField(max_length=300),
        max_length=2000,
        help_text="Extensions' ids, and EXTENSION/TOOL.",
    )


def tell_tabs(request: Request, event: str, data: JsonObject) -> None:
    bus.tell_user_on_commit(user_of(request).pk, event, data)


@extend_schema_view(get=extend_schema(parameters=[ShelfQuery]))
class Conversations(generics.ListCreateAPIView[Conversation]):
    """Your conversations, the latest first."""

    serializer_class = ConversationSerializer
    pagination_class = LatestFirst

    def get_queryset(self) -> QuerySet[Conversation]:
        query = ShelfQuery(data=self.request.query_params.dict())
        query.is_valid(raise_exception=True)
        return shelf(user_of(self.request).pk, **query.validated_data)

    def perform_create(self, serializer: serializers.BaseSerializer[Conversation]) -> None:
        fields = {"user": self.request.user, **serializer.validated_data}
        serializer.instance = created = db.write_and_wait(Conversation.objects.create, **fields)
        tell_tabs(self.request, "chat.conversation.updated", created.as_json())


class ConversationDetail(generics.RetrieveUpdateDestroyAPIView[Conversation]):
    """One of your conversations."""

    serializer_class = ConversationSerializer
    http_method_names = ["get", "head", "patch", "delete"]

    def get_object(self) -> Conversation:
        return conversation_for(user_of(self.request).pk, self.kwargs["id"])

    def perform_update(self, serializer: serializers.BaseSerializer[Conversation]) -> None:
        tell_tabs(self.request, "chat.conversation.updated", serializer.save().as_json())

    def perform_destroy(self, instance: Conversation) -> None:
        db.write_and_wait(trash.discard, instance.user_id, instance.pk)
        tell_tabs(self.request, "chat.conversation.deleted", {"id": instance.pk})


class ConversationTools(APIView):
    """A route of its own, because the conversation's is open to extensions."""

    @extend_schema(
        request=ToolChoice,
        responses=ConversationSerializer,
        description="Choose the tools that this chat may not use.",
    )
    def put(self, request: Request, id: UUID) -> Response:
        choice = ToolChoice(data=request.data)
        choice.is_valid(raise_exception=True)
        changed = ConversationSerializer().update(
            conversation_for(user_of(request).pk, id), choice.validated_data
        )
        tell_tabs(request, "chat.conversation.updated", changed.as_json())
        return Response(changed.as_json())


class Usage(APIView):
    @extend_schema(responses=shapes.ConversationUsage)
    def get(self, request: Request, id: UUID) -> Response:
        """What the answers on every branch have cost, as far as that is known."""
        answers = conversation_for(user_of(request).pk, id).messages.filter(role=Role.ASSISTANT)
        ended = answers.exclude(status=Status.STREAMING)
        totals = ended.aggregate(total=Sum("cost"), priced=Count("cost"), all=Count("pk"))
        unpriced = totals["all"] - totals["priced"]
        return Response(
            shapes.ConversationUsage(
                cost=totals["total"], priced=totals["priced"], unpriced=unpriced
            ).model_dump()
        )


urlpatterns = [
    path("conversations", Conversations.as_view()),
    path("conversations/<uuid:id>", ConversationDetail.as_view()),
    path("conversations/<uuid:id>/messages", Messages.as_view()),
    path("conversations/<uuid:id>/usage", Usage.as_view()),
    path("conversations/<uuid:id>/tools", ConversationTools.as_view()),
    path("messages/<uuid:id>", MessageDetail.as_view()),
]
