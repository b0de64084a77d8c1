"""The parts into which the list of conversations divides: pinned, a folder's, archived and the rest."""

from copy import copy
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import QueryDict
from rest_framework import serializers
from rest_framework.request import Request

from chat.models import Conversation, Folder
from switchboard.core.jsonio import JsonObject
from switchboard.core.rest import Pagination


class LatestFirst(Pagination):
    ordering = "-updated_at"


class ShelfQuery(serializers.Serializer[None]):
    pinned = serializers.BooleanField(default=None, allow_null=True)
    archived = serializers.BooleanField(default=None, allow_null=True)
    unread = serializers.BooleanField(default=None, allow_null=True)
    filed = serializers.BooleanField(default=None, allow_null=True, help_text="Whether it is in a folder.")
    folder_id = serializers.UUIDField(default=None)


def shelf(
    user_id: UUID,
    *,
    pinned: bool | None = None,
    archived: bool | None = None,
    unread: bool | None = None,
    filed: bool | None = None,
    folder_id: UUID | None = None,
) -> QuerySet[Conversation]:
    conditions = {
        "is_pinned": pinned,
        "is_archived": archived,
        "is_unread": unread,
        "folder__isnull": None if filed is None else not filed,
        "folder": folder_id,
    }
    wanted = {name: value for name, value in conditions.items() if value is not None}
    return Conversation.objects.filter(user=user_id, is_temporary=False, **wanted)


def first_sight(request: Any) -> JsonObject:
    """What the sidebar starts with, as the API would answer."""
    user_id = request.user.pk
    return {
        "conversations": _first_page(request, shelf(user_id, pinned=False, archived=False, filed=False)),
        "pinned": _first_page(request, shelf(user_id, pinned=True, archived=False)),
        "folders": [folder.as_json() for folder in Folder.objects.filter(user=user_id)],
    }


def _first_page(request: Any, conversations: QuerySet[Conversation]) -> JsonObject:
    paginator = LatestFirst()
    # The page's own query is not meant for this list.
    request = copy(request)
    request.GET = QueryDict()
    page = paginator.paginate_queryset(conversations, Request(request))
    return dict(paginator.get_paginated_response([each.as_json() for each in page or []]).data)
