from django.conf import settings
from django.db import models

from tools.protocol import CallStatus, Decision


class Outcome(models.TextChoices):
    OK = "ok"
    ERROR = "error"
    DENIED = "denied"
    NOT_RUN = "not_run"
    UNKNOWN = "unknown"


class Call(models.Model):
    """Who called what, and how it went. The arguments and the result stay in the user's message."""

    id = models.UUIDField(primary_key=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    # A model's call has these two, and an extension's call has a caller.
    conversation_id = models.UUIDField(null=True)
    message_id = models.UUIDField(null=True)
    caller = models.CharField(max_length=100, blank=True)
    extension = models.CharField(max_length=100)
    release = models.CharField(max_length=64)
    tool = models.CharField(max_length=128)
    location = models.CharField(max_length=20)
    status = models.CharField(max_length=20, choices=CallStatus)
    decision = models.CharField(max_length=20, choices=Decision, blank=True)
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True)
    duration_ms = models.IntegerField(null=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    started_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["user", "release"], condition=models.Q(status="running"), name="running")
        ]

    def __str__(self) -> str:
        return f"{self.extension}: {self.tool}"


class Grant(models.Model):
    """A user's standing approval of one tool in one release: for one chat or, without one, for all."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    release = models.CharField(max_length=64)
    tool = models.CharField(max_length=128)
    conversation_id = models.UUIDField(null=True)

    def __str__(self) -> str:
        return self.tool


class Offer(models.Model):
    """The tools that one open socket can run. It lapses unless its process renews it."""

    connection = models.CharField(primary_key=True, max_length=100)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    process = models.UUIDField()
    # Pairs of a release's id and a tool's name.
    tools = models.JSONField()
    offered_at = models.DateTimeField()
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.connection
