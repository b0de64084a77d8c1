"""Mail, and the links in it."""

import logging

from django.conf import settings
from django.core.mail import send_mail

logger = logging.getLogger(__name__)


def public_link(path: str) -> str:
    """Never from the Host header, which is the caller's to choose. `path` is as `reverse` gives it."""
    return settings.PUBLIC_URL + path.removeprefix(settings.BASE_PATH)


def send(address: str, subject: str, *paragraphs: str) -> bool:
    try:
        send_mail(subject, "\n\n".join(paragraphs), None, [address])
    except (OSError, ValueError) as error:
        logger.warning("Mail could not be sent. Check EMAIL_URL: %r", error)
        return False
    return True
