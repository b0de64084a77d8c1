from django.conf import settings
from django.db import models

from switchboard.core import config
from tools.protocol import CallStatus, Decision


class Outcome(models.TextChoices):
    OK = "ok"
    ERROR = "error"
    DENIED = "denied"
    NOT_RUN = "not_run"
    UNKNOWN = "unknown"


class Call(models.Model):
    """Who called what, and how it went. It holds the arguments and the result only by `AuditPolicy`."""

    id = models.UUIDField(primary_key=True)
    # The audit outlives the account, without its name.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    # A model's call has these two, and an extension's call has a caller.
    conversation_id = models.UUIDField(null=True)
    message_id = models.UUIDField(null=True)
    caller = models.CharField(max_length=100, blank=True)
    # Set for a call through /mcp.
    token_id = models.UUIDField(null=True)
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
    arguments = models.TextField(blank=True)
    result = models.TextField(blank=True)

    class Meta:
        verbose_name = "tool call"
        indexes = [
            models.Index(fields=["user", "release"], condition=models.Q(status="running"), name="running")
        ]

    def __str__(self) -> str:
        return f"{self.extension}: {self.tool}"


class AuditPolicy(models.Model):
    """One row, for the whole server."""

    keeps_content = models.BooleanField(
        "record arguments and results",
        default=False,
        help_text="They can hold what people wrote. What has been recorded stays when this is switched off.",
    )

    class Meta:
        verbose_name = verbose_name_plural = "audit policy"

    def __str__(self) -> str:
        return "Audit policy"


class Rule(models.Model):
    class Effect(models.TextChoices):
        ASK = "ask", "Ask the user before every call"
        FORBID = "forbid", "Forbid"

    extension = models.CharField(max_length=100, blank=True, help_text="Its id. Leave it empty for any.")
    tool = models.CharField(
        max_length=128, blank=True, help_text="Its declared name. Leave it empty for all."
    )
    effect = models.CharField(max_length=10, choices=Effect)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["extension", "tool"], name="one_rule_per_tool")]

    def __str__(self) -> str:
        return f"{self.tool or 'All tools'} of {self.extension or 'any extension'}"


config.watch(AuditPolicy)
config.watch(Rule)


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
