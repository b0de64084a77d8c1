"""Tells the admin that an extension has failed on the server, without making anyone wait."""

import logging
from contextlib import suppress
from uuid import UUID

from extensions import personal
from extensions.quotes import without_quotes_of
from extensions.registry import Installed
from switchboard.accounts.models import User
from switchboard.core import db
from switchboard.core.errors import NotFound
from switchboard.core.jsonio import clean_text

logger = logging.getLogger(__name__)

MAX_CHARACTERS = 2000


def report(installed: Installed, user_id: UUID, place: str, cause: object, given: object = None) -> None:
    """`given` is what the extension was working on. An error may quote it, and admins must not read it."""
    message = f"{place}: {without_quotes_of(given, clean_text(str(cause)[:MAX_CHARACTERS]))}"
    logger.warning("%s failed: %r", installed.manifest.id, message)
    db.write(_store, user_id, installed.manifest.id, message)


def _store(user_id: UUID, extension_id: str, message: str) -> None:
    # Either may have been removed meanwhile.
    with suppress(NotFound, User.DoesNotExist):
        personal.report_fault(User.objects.get(pk=user_id), extension_id, message)
