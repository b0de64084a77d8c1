"""Bodies too large for memory. `settings.UPLOAD_LIMITS` names their routes."""

import io
from typing import IO, Any, cast

from django.conf import settings

# The server spools such a body to the disk, and puts that file in the scope under this key.
# ASGI's own way would queue all of it in memory.
SCOPE_KEY = "upload"


def upload_limit(method: str, path: str) -> int | None:
    # Some proxies pass the prefix on, and some strip it.
    limits = settings.UPLOAD_LIMITS if method == "POST" else {}
    return limits.get(path) or limits.get(path.removeprefix(settings.BASE_PATH))


def uploaded_body(request: Any) -> IO[bytes]:
    """The request's whole body, as a seekable file with no name. Closing it frees the disk."""
    return cast(IO[bytes], request.scope.pop(SCOPE_KEY, None) or io.BytesIO(request.body))
