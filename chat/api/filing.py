"""Keeping chats in order: folders, what is unread or unfinished, and undoing a deletion."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.urls import path
from django.utils.translation import gettext
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat import activity, trash
from chat.api import shapes
from chat.api.conversations import ConversationSerializer, tell_tabs
from chat.folders import MAX_FOLDERS, folder_for
from chat.models import Conversation, Folder
from chat.models.conversations import MAX_TEXT_CHARACTERS
from chat.steps import in_steps
from switchboard.accounts.auth import user_of
from switchboard.core import db
from switchboard.core.errors import Conflict
from switchboard.core.jsonio import JsonObject
from switchboard.core.rest import page_of

CHATS_AT_ONCE = 500


class FolderSerializer(serializers.ModelSerializer[Folder]):
    class Meta:
        model = Folder
        fields = ["id", "name", "model", "system_prompt", "created_at"]
        read_only_fields = ["created_at"]
        extra_kwargs = {
            "model": {"max_length": 400},
            "system_prompt": {"max_length": MAX_TEXT_CHARACTERS, "trim_whitespace": False},
        }

    def to_representation(self, instance: Folder) -> JsonObject:
        return instance.as_json()


class Folders(generics.ListCreateAPIView[Folder]):
    """Your folders. A chat that is created in one starts with its model and system prompt."""

    serializer_class = FolderSerializer

    def get_queryset(self) -> QuerySet[Folder]:
        return Folder.objects.filter(user=self.request.user.pk)

    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        if self.get_queryset().count() >= MAX_FOLDERS:
            raise Conflict(gettext("You can have at most %(count)d folders.") % {"count": MAX_FOLDERS})
        folder = db.write_and_wait(serializer.save, user=self.request.user)
        tell_tabs(self.request, "chat.folder.updated", folder.as_json())


class FolderDetail(generics.RetrieveUpdateDestroyAPIView[Folder]):
    """One of your folders. Deleting it keeps its chats."""

    serializer_class = FolderSerializer
    http_method_names = ["get", "head", "patch", "delete"]

    def get_object(self) -> Folder:
        return folder_for(user_of(self.request).pk, self.kwargs["id"])

    def perform_update(self, serializer: serializers.BaseSerializer[Any]) -> None:
        db.write_and_wait(Folder.objects.filter(pk=self.kwargs["id"]).update, **serializer.validated_data)
        serializer.instance = folder = self.get_object()
        tell_tabs(self.request, "chat.folder.updated", folder.as_json())

    def perform_destroy(self, instance: Folder) -> None:
        filed = Conversation.with_deleted.filter(folder=instance)
        in_steps(filed, lambda some: some.filter(folder=instance).update(folder=None), CHATS_AT_ONCE)
        db.write_and_wait(Folder.objects.filter(pk=instance.pk).delete)
        tell_tabs(self.request, "chat.folder.deleted", {"id": instance.pk})


class Restore(APIView):
    @extend_schema(request=None, responses=ConversationSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        """Bring back a conversation that was deleted within the last minute."""
        restored = db.write_and_wait(trash.restore, user_of(request).pk, id).as_json()
        tell_tabs(request, "chat.conversation.updated", restored)
        return Response(restored)


class Read(APIView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, id: UUID) -> Response:
        """Clear `is_unread`, unless an answer is still running there."""
        if db.write_and_wait(activity.mark_read, user_of(request).pk, id):
            tell_tabs(request, "chat.conversation.read", {"id": id})
        return Response(status=status.HTTP_204_NO_CONTENT)


class Unfinished(APIView):
    @extend_schema(responses=shapes.MessagePage)
    def get(self, request: Request) -> Response:
        """The answers that are running or await approval, in all your conversations."""
        return Response(
            page_of([each.as_json() for each in activity.unfinished_answers(user_of(request).pk)])
        )


urlpatterns = [
    path("folders", Folders.as_view()),
    path("folders/<uuid:id>", FolderDetail.as_view()),
    path("conversations/<uuid:id>/restore", Restore.as_view()),
    path("conversations/<uuid:id>/read", Read.as_view()),
    path("unfinished-answers", Unfinished.as_view()),
]
