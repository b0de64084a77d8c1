"""How a package arrives over HTTP."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework import parsers, serializers
from rest_framework.request import Request

from extensions.package import Package, read_script, read_zip
from switchboard.core.errors import Invalid
from switchboard.core.rest import JsonParser

PARSERS = [parsers.MultiPartParser, JsonParser]


class PackageForm(serializers.Serializer[None]):
    file = serializers.FileField(required=False, help_text="A zip.")
    script = serializers.CharField(required=False, trim_whitespace=False, help_text="In place of a zip.")
    manifest = serializers.CharField(default="", allow_blank=True, help_text="The script's manifest.json.")


def package_in(
    request: Request, form_class: type[PackageForm] = PackageForm
) -> tuple[Package, dict[str, Any]]:
    form = form_class(data=request.data)
    form.is_valid(raise_exception=True)
    fields = form.validated_data
    if ("file" in fields) == ("script" in fields):
        raise Invalid(_("Send either a zip as `file`, or a `script`."))
    package = (
        read_zip(fields["file"]) if "file" in fields else read_script(fields["script"], fields["manifest"])
    )
    return package, fields
