from django.db import models

from chat.models.providers import Provider
from switchboard.core import config


class ProviderKey(models.Model):
    """One account at a provider."""

    provider = models.ForeignKey(Provider, models.CASCADE, related_name="keys")
    position = models.IntegerField()
    encrypted = models.TextField(editable=False)
    label = models.CharField(max_length=100, blank=True)
    is_pinned = models.BooleanField("pinned", default=False, help_text="Tried before the others.")
    model_patterns = models.CharField(
        "first for models",
        max_length=2000,
        blank=True,
        help_text="Names with commas between them, where * stands for anything. Any key may serve them.",
    )

    class Meta:
        verbose_name = "key"
        ordering = ["position", "pk"]

    def __str__(self) -> str:
        return self.label or f"Key {self.position + 1}"


class Setback(models.TextChoices):
    RATE_LIMITED = "rate_limited"
    OUT_OF_CREDIT = "out_of_credit"
    REFUSED = "refused"


class KeyState(models.Model):
    """Why a key is out of use. Providers that hold the same key for the same server share the row."""

    fingerprint = models.CharField(max_length=64, primary_key=True)
    setback = models.CharField(max_length=20, choices=Setback)
    until = models.DateTimeField()
    # False if the provider named no time, and `until` is only a guess.
    is_certain = models.BooleanField()
    # Many limits are per model. Blank if this one holds for the whole account.
    model = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.setback} until {self.until}"


config.watch(ProviderKey)
