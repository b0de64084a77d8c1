from uuid import UUID

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat import branches
from chat.api import shapes
from chat.conversations import conversation_for, message_for, page_of_messages
from chat.models import Conversation, Message
from switchboard.accounts.auth import user_of
from switchboard.core.jsonio import JsonObject
from switchboard.core.rest import MAX_PAGE_SIZE, PAGE_SIZE, page_of


class MessageQuery(serializers.Serializer[None]):
    limit = serializers.IntegerField(min_value=1, default=PAGE_SIZE, help_text=f"At most {MAX_PAGE_SIZE}.")
    cursor = serializers.UUIDField(default=None)
    around = serializers.UUIDField(default=None, help_text="A message to have in the middle of the page.")
    after = serializers.UUIDField(default=None, help_text="A page's `newer_cursor`.")
    branches = serializers.ChoiceField(["active", "all"], default="active")

    def validate(self, attrs: JsonObject) -> JsonObject:
        if (attrs["around"] or attrs["after"]) and (
            attrs["cursor"] or attrs["branches"] == "all" or (attrs["around"] and attrs["after"])
        ):
            raise serializers.ValidationError(_("`around` and `after` go with nothing but `limit`."))
        return attrs


def _page(conversation: Conversation, query: JsonObject) -> tuple[list[Message], UUID | None]:
    limit = min(query["limit"], MAX_PAGE_SIZE)
    if anchor := query["around"] or query["after"]:
        up_to = (limit + 1) // 2 if query["around"] else 0
        page = branches.page_near(conversation, anchor, up_to=up_to, after=limit - up_to)
        return page, page[0].parent_id if page else None
    all_branches = query["branches"] == "all"
    return page_of_messages(conversation, limit=limit, cursor=query["cursor"], all_branches=all_branches)


class Messages(APIView):
    @extend_schema(parameters=[MessageQuery], responses=shapes.MessagePage)
    def get(self, request: Request, id: UUID) -> Response:
        """The newest page of messages, oldest first. The cursor leads to older ones."""
        query = MessageQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        conversation = conversation_for(user_of(request).pk, id)
        messages, cursor = _page(conversation, query.validated_data)
        last = messages[-1] if messages and query.validated_data["branches"] == "active" else None
        is_at_end = last and last.pk == conversation.leaf_id
        return Response(
            {
                **page_of([message.as_json() for message in messages], str(cursor) if cursor else None),
                "newer_cursor": last.pk if last and not is_at_end else None,
                "versions": branches.versions_of(conversation, messages),
                "compared": [each.as_json() for each in branches.compared_with(last)]
                if last and is_at_end
                else [],
            }
        )


class MessageDetail(APIView):
    @extend_schema(responses=shapes.Message)
    def get(self, request: Request, id: UUID) -> Response:
        """One message. A running answer is at most a second behind."""
        return Response(message_for(user_of(request).pk, id).as_json())
