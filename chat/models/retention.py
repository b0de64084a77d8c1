from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models


def _days(label: str, least: int, help_text: str) -> models.PositiveIntegerField[int | None, int | None]:
    limits = [MinValueValidator(least), MaxValueValidator(36_500)]
    return models.PositiveIntegerField(label, null=True, blank=True, validators=limits, help_text=help_text)


class Retention(models.Model):
    """One row, for the whole server. What has no period is kept for good."""

    chat_days = _days("days for chats", 1, "Since a chat's last message. Its files and links go with it.")
    usage_days = _days("days for usage records", 32, "At least 32, which monthly budgets need.")
    audit_days = _days("days for tool calls and extensions' errors", 1, "")

    class Meta:
        verbose_name = verbose_name_plural = "retention periods"

    def __str__(self) -> str:
        return "Retention periods"
