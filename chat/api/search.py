from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.models import SearchChange
from chat.search.finding import START, Hit, Position, search
from chat.search.indexer import index_batch
from switchboard.accounts.auth import user_of
from switchboard.core import db, jsonio

MOST_HITS = 100


class SearchQuery(serializers.Serializer[None]):
    q = serializers.CharField(max_length=500, allow_blank=True)
    limit = serializers.IntegerField(min_value=1, default=20, help_text=f"At most {MOST_HITS}.")
    cursor = serializers.RegexField(r"^[0-9]{1,9}(\.[0-9]{1,18}){2}$", default=None)


class SearchPage(BaseModel):
    results: list[Hit]
    next_cursor: str | None
    # Hits may be missing, as after a large import.
    is_indexing: bool


class Search(APIView):
    @extend_schema(parameters=[SearchQuery], responses=SearchPage)
    def get(self, request: Request) -> Response:
        """Your titles and tags, then your messages on every branch, the newest first.

        A slow search answers with what it has, which may be nothing. Go on until `next_cursor` is null.
        """
        query = SearchQuery(data=jsonio.clean(request.query_params.dict()))
        query.is_valid(raise_exception=True)
        asked = query.validated_data
        # What was written a moment ago is found too.
        is_indexing = SearchChange.objects.exists() and db.write_and_wait(index_batch, newest_first=True)
        start = Position(*map(int, asked["cursor"].split("."))) if asked["cursor"] else START
        hits, rest = search(user_of(request).pk, asked["q"], start, min(asked["limit"], MOST_HITS))
        cursor = ".".join(map(str, rest)) if rest else None
        return Response(
            SearchPage(results=hits, next_cursor=cursor, is_indexing=is_indexing).model_dump(mode="json")
        )


urlpatterns = [path("search", Search.as_view())]
