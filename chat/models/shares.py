import secrets
import uuid

from django.db import models
from django.utils import timezone

from chat.models.conversations import Conversation


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Share(models.Model):
    """One branch as it stood at one moment, for whoever has the token."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    token = models.CharField(max_length=32, unique=True, default=new_token, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    title = models.CharField(max_length=200, blank=True)
    message_count = models.IntegerField()
    # The only files that the link opens.
    image_ids = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.id)


class SharePage(models.Model):
    """A copy of just what the link shows, so that no later edit and no new field can reach a reader."""

    share = models.ForeignKey(Share, models.CASCADE, related_name="pages", db_index=False)
    number = models.IntegerField()
    # A JSON list.
    messages = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["share", "number"], name="share_page_order")]

    def __str__(self) -> str:
        return f"{self.share_id}/{self.number}"
