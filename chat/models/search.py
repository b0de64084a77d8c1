"""The search index, which `chat.search` derives from messages and titles.

Nothing here is a foreign key: only the indexer may remove an entry, since it must withdraw its terms.
"""

from django.db import models


class SearchChange(models.Model):
    """A message or conversation to look at again. Triggers write these, so no writer has to."""

    source_id = models.UUIDField()

    def __str__(self) -> str:
        return str(self.source_id)


class SearchVolume(models.Model):
    """A bounded share of one user's entries, with terms of its own."""

    user_id = models.UUIDField(db_index=True)
    # The year and month of its messages, as in 202701.
    period = models.IntegerField()
    size = models.IntegerField(default=0)

    def __str__(self) -> str:
        return str(self.pk)


class SearchEntry(models.Model):
    source_id = models.UUIDField(db_index=True)
    conversation_id = models.UUIDField()
    volume_id = models.BigIntegerField()
    is_title = models.BooleanField()
    created_at = models.DateTimeField()
    folded_text = models.TextField()

    def __str__(self) -> str:
        return str(self.source_id)
