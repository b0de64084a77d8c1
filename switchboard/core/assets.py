import json
import re
from functools import cached_property

from django.conf import settings
from django.contrib.staticfiles.storage import StaticFilesStorage
from servestatic.middleware import ServeStaticMiddleware

HASHED_NAME = re.compile(r"-[A-Z0-9]{8}\.\w+$")


class BuiltAssets(StaticFilesStorage):
    """Makes `{% static "app.js" %}` name the content-hashed file that the front-end build wrote."""

    @cached_property
    def hashed_names(self) -> dict[str, str]:
        return dict(json.loads((settings.STATIC_BUILD_DIR / "manifest.json").read_bytes()))

    def url(self, name: str | None) -> str:
        return super().url(self.hashed_names.get(name or "", name))


class AssetsMiddleware(ServeStaticMiddleware):
    def immutable_file_test(self, path: str, url: str) -> bool:
        """ServeStatic knows only Django's way of putting a hash in a name."""
        return bool(HASHED_NAME.search(url))
