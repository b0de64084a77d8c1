import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone


class Import(models.Model):
    """An export that a user has brought, from the first piece of its upload to its report."""

    class Status(models.TextChoices):
        UPLOADING = "uploading"
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    received = models.BigIntegerField(default=0)
    status = models.CharField(max_length=20, choices=Status, default=Status.UPLOADING)
    # The report is written by another process, in the language that the user had.
    language = models.CharField(max_length=20)
    attempts = models.IntegerField(default=0)
    # As `chat.importers.report` describes it.
    report = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.id)
