"""When a provider says that a limit will lift. Each vendor spells it in its own way."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from django.utils import timezone

HEADERS = ("retry-after-ms", "retry-after", "x-ratelimit-reset")
# Longer than any vendor's window, so a wild value cannot retire a key for good.
LONGEST = timedelta(days=32)
# A number of seconds above this is a date, and a date above a thousand times this is in milliseconds.
EPOCH = 1_000_000_000


def from_headers(headers: Mapping[str, str]) -> datetime | None:
    for name in HEADERS:
        value = headers.get(name, "").strip()
        if re.fullmatch(r"[0-9]{1,15}(\.[0-9]{1,9})?", value):
            return from_number(float(value) / (1000 if name.endswith("-ms") else 1))
        with suppress(ValueError, OverflowError):
            moment = parsedate_to_datetime(value)
            return from_number(max(EPOCH + 1, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()))
    return None


def from_number(number: float) -> datetime:
    """Seconds from now, or a date in seconds or milliseconds."""
    now = timezone.now()
    if number > EPOCH:
        number = (number / 1000 if number > EPOCH * 1000 else number) - now.timestamp()
    return now + timedelta(seconds=min(max(number, 0), LONGEST.total_seconds()))
