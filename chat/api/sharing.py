import re
from collections.abc import AsyncIterator, Iterator
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponseBase, StreamingHttpResponse
from django.urls import path, reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.api.files import Download
from chat.archive.conversations import conversation_as_json
from chat.conversations import conversation_for
from chat.files.serving import INERT, PIECE_BYTES
from chat.models import Share
from chat.sharing import links
from chat.sharing.markdown import conversation_as_markdown
from switchboard.accounts.auth import user_of
from switchboard.accounts.mail import public_link
from switchboard.core import db
from switchboard.core.errors import NotFound

NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f\x7f\\/:*?"<>|]')


class ShareSerializer(serializers.ModelSerializer[Share]):
    conversation_id = serializers.UUIDField()
    url = serializers.SerializerMethodField(help_text="Only a path, unless the server knows its public URL.")

    class Meta:
        model = Share
        fields = ["id", "conversation_id", "url", "title", "message_count", "created_at"]

    def get_url(self, share: Share) -> str:
        return public_link(reverse("share", args=[share.token]))


class Shares(generics.ListAPIView[Share]):
    """Your links, the newest first."""

    serializer_class = ShareSerializer

    def get_queryset(self) -> QuerySet[Share]:
        return links.live_shares().filter(conversation__user=self.request.user.pk).defer("image_ids")


class ConversationShares(Shares):
    """This conversation's links, the newest first."""

    queryset = Share.objects.none()

    def get_queryset(self) -> QuerySet[Share]:
        conversation = conversation_for(user_of(self.request).pk, self.kwargs["id"])
        return super().get_queryset().filter(conversation=conversation)

    @extend_schema(request=None, responses={201: ShareSerializer})
    def post(self, request: Request, id: UUID) -> Response:
        """Make a link to the active branch as it stands. Anyone who has the link can read that."""
        share = links.create_share(conversation_for(user_of(request).pk, id))
        return Response(ShareSerializer(share).data, 201)


class ShareDetail(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        """Revoke a link."""
        if not db.write_and_wait(links.revoke_share, user_of(request).pk, id):
            raise NotFound("link")
        return Response(status=204)


class AsMarkdown(Download):
    @extend_schema(responses={(200, "text/markdown"): OpenApiTypes.STR})
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        """The active branch, as Markdown."""
        conversation = conversation_for(user_of(request).pk, id)
        pieces = conversation_as_markdown(conversation, you=_("You"))
        return _download(pieces, conversation.title, "md", "text/markdown; charset=utf-8")


class AsJson(Download):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        """The whole conversation, in the format that imports again."""
        conversation = conversation_for(user_of(request).pk, id)
        return _download(conversation_as_json(conversation), conversation.title, "json", "application/json")


def _download(pieces: Iterator[str], title: str, suffix: str, media_type: str) -> StreamingHttpResponse:
    stem = " ".join(NOT_IN_FILE_NAMES.sub(" ", title).split())[:80].strip(". ") or "chat"
    response = StreamingHttpResponse(_off_the_loop(pieces), media_type, headers=INERT)
    response["Content-Disposition"] = content_disposition_header(True, f"{stem}.{suffix}") or "attachment"
    return response


async def _off_the_loop(pieces: Iterator[str]) -> AsyncIterator[bytes]:
    def take() -> bytes:
        taken = bytearray()
        while len(taken) < PIECE_BYTES and (piece := next(pieces, None)) is not None:
            taken += piece.encode()
        return bytes(taken)

    while chunk := await db.read(take):
        yield chunk


urlpatterns = [
    path("shares", Shares.as_view()),
    path("shares/<uuid:id>", ShareDetail.as_view()),
    path("conversations/<uuid:id>/shares", ConversationShares.as_view()),
    path("conversations/<uuid:id>/markdown", AsMarkdown.as_view()),
    path("conversations/<uuid:id>/json", AsJson.as_view()),
]
