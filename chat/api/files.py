from typing import Any
from uuid import UUID

from django.http import HttpResponseBase
from django.urls import path
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.api.shapes import FilePart
from chat.files import preparing, quota, serving
from chat.files.store import delete_unsent, file_for, write_bytes
from chat.parts import part_json
from switchboard.accounts.auth import user_of
from switchboard.core import db
from switchboard.core.errors import Invalid
from switchboard.core.uploads import uploaded_body


class Upload(FilePart):
    warning: str | None


class ExtractedText(BaseModel):
    id: UUID
    name: str
    text: str


class Download(APIView):
    """Answers with a file, so the Accept header need not allow JSON."""

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)


class Unparsed(BaseParser):
    """The CSRF check looks for a form in any body."""

    media_type = "*/*"

    def parse(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {}


class Files(APIView):
    parser_classes = [Unparsed]

    @extend_schema(
        parameters=[OpenApiParameter("name", required=True)],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses={201: Upload},
    )
    def post(self, request: Request) -> Response:
        """Upload a file, as the whole body. Name its `id` in a message's `files`."""
        with uploaded_body(request) as body:
            name = request.query_params.get("name")
            if not name or request.content_type.startswith("multipart/"):
                raise Invalid(_("Send the file itself as the body, and its name as ?name=."))
            file = write_bytes(user_of(request).pk, name, body)
        try:
            extract = preparing.add_extract(file)
            db.write_and_wait(quota.save_if_room, file)
        except BaseException:
            file.delete_bytes()
            raise
        return Response({**part_json(file.as_part()), "warning": _warning(extract.scanned_pages)}, 201)


def _warning(scanned_pages: int) -> str | None:
    warning = ngettext(
        "%(count)d page is a picture, which the model will not see.",
        "%(count)d pages are pictures, which the model will not see.",
        scanned_pages,
    )
    return warning % {"count": scanned_pages} if scanned_pages else None


class FileDetail(APIView):
    @extend_schema(responses=FilePart)
    def get(self, request: Request, id: UUID) -> Response:
        """One of your files."""
        return Response(part_json(file_for(user_of(request).pk, id).as_part()))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        """Delete an upload that no message holds."""
        db.write_and_wait(delete_unsent, user_of(request).pk, id)
        return Response(status=204)


class FileContent(Download):
    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        """The file as it was uploaded, always as a download."""
        return serving.original_of(file_for(user_of(request).pk, id))


class FileImage(Download):
    @extend_schema(responses={(200, "image/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        """An image as models get it: a PNG or JPEG, sized down and without its metadata."""
        response = serving.image_of(file_for(user_of(request).pk, id))
        response["Cache-Control"] = "private, max-age=86400"
        response["Vary"] = "Cookie, Authorization"
        return response


class FileText(APIView):
    @extend_schema(responses=ExtractedText)
    def get(self, request: Request, id: UUID) -> Response:
        """A document's text, as it was extracted."""
        file = file_for(user_of(request).pk, id)
        return Response({"id": file.pk, "name": file.name, "text": serving.text_of(file)})


urlpatterns = [
    path("files", Files.as_view()),
    path("files/<uuid:id>", FileDetail.as_view()),
    path("files/<uuid:id>/content", FileContent.as_view()),
    path("files/<uuid:id>/image", FileImage.as_view()),
    path("files/<uuid:id>/text", FileText.as_view()),
]
