"""A view's thread is kept for later requests, and so is its connection to SQLite."""

import time

from chat.models import Conversation, UsageRecord
from tests.support.client import ok


def test_a_download_that_is_broken_off_leaves_no_later_request_in_the_past(user):
    chat = user.new_chat()
    # More than the buffers on the way can hold, so that the query is still open.
    records = (UsageRecord(user_id=user.id, model=f"{number} {'x' * 2000}") for number in range(6000))
    UsageRecord.objects.bulk_create(records)

    with user.stream("GET", "usage.csv") as download:
        assert "Content-Encoding" not in download.headers
        pieces = download.iter_bytes()
        while b"xxx" not in next(pieces):
            pass
    UsageRecord.objects.filter(user=user.id).delete()

    for title in "ABCDE":
        time.sleep(0.05)
        Conversation.objects.filter(pk=chat).update(title=title)
        assert ok(user.get(f"conversations/{chat}"))["title"] == title
