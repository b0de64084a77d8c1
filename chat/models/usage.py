from uuid import UUID

from django.conf import settings
from django.db import models
from django.utils import timezone

from switchboard.accounts.models import ApiToken


class UsageRecord(models.Model):
    """One request to a model, however it ended. It holds no text, and null means unknown."""

    # What was spent stays on record when its user is deleted, even in the middle of an answer.
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False
    )
    token = models.ForeignKey(
        ApiToken, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False, null=True
    )
    model = models.TextField()
    input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    cost = models.DecimalField(max_digits=20, decimal_places=10, null=True)
    # The provider gave no count, as when an answer is stopped, so the text's length stands in.
    is_estimated = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["user", "created_at"], name="usage_by_user"),
            models.Index(fields=["created_at"], name="usage_by_time"),
        ]

    def __str__(self) -> str:
        return f"{self.model} at {self.created_at}"


class UsageDay(models.Model):
    """The sum of one day's records, in UTC, for reports and budgets. See `chat.usage.days`."""

    # A key cannot hold a null.
    NO_TOKEN = UUID(int=0)

    pk = models.CompositePrimaryKey("day", "user_id", "token_id", "model")
    day = models.DateField()
    user_id = models.UUIDField()
    token_id = models.UUIDField()
    model = models.TextField()
    requests = models.BigIntegerField()
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    cost = models.DecimalField(max_digits=25, decimal_places=10)
    # How many of the requests have no cost, and how many have estimated tokens.
    unpriced = models.BigIntegerField()
    estimated = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["user_id", "day"], name="usage_days_by_user")]

    def __str__(self) -> str:
        return f"{self.model} on {self.day}"
