import uuid
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group
from django.core.validators import MinValueValidator, RegexValidator
from django.db import models
from django.utils.translation import gettext_noop

from switchboard.core import config

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,49}"
NAME_RULE = gettext_noop(
    "Use up to 50 letters, digits, dots, dashes or underscores, with no spaces, as in “my-openai”."
)


class Restrictable(models.Model):
    # A flag of its own, so that deleting the last group opens nothing.
    is_restricted = models.BooleanField("only for these groups", default=False)
    groups = models.ManyToManyField(Group, related_name="+", blank=True)

    class Meta:
        abstract = True


class Provider(Restrictable):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(
        max_length=50,
        unique=True,
        validators=[RegexValidator(rf"\A{NAME_PATTERN}\Z", NAME_RULE)],
        help_text="Its models are known as NAME/MODEL.",
    )
    kind = models.CharField(max_length=30)
    preset = models.CharField(max_length=30, blank=True)
    base_url = models.TextField("base URL", blank=True)
    is_enabled = models.BooleanField("enabled", default=True)
    # Choices that only its kind has. Never a secret.
    options = models.JSONField(default=dict, blank=True)
    allowed_models = models.CharField(
        max_length=10_000,
        blank=True,
        help_text="Names with commas between them, where * stands for anything. Leave it empty for all.",
    )
    sole_user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.CASCADE,
        related_name="+",
        null=True,
        blank=True,
        verbose_name="only for this user",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def named_models(self) -> list[str]:
        """Those that an admin has named, because the provider does not list them."""
        return list(self.models.filter(is_listed=False).values_list("name", flat=True))


def _price(label: str) -> models.DecimalField[Any, Any]:
    at_least_free = MinValueValidator(Decimal(0))
    return models.DecimalField(
        label, max_digits=12, decimal_places=6, null=True, blank=True, validators=[at_least_free]
    )


class ProviderModel(Restrictable):
    provider = models.ForeignKey(Provider, models.CASCADE, related_name="models", db_index=False)
    name = models.CharField(max_length=300, help_text="As the provider knows it. On Azure, the deployment.")
    label = models.TextField(blank=True)
    position = models.IntegerField(default=0)
    is_hidden = models.BooleanField("hidden", default=False)
    calls_tools = models.BooleanField("offer tools", default=True)
    context_window = models.IntegerField(null=True, blank=True)
    max_output_tokens = models.IntegerField(null=True, blank=True)
    adaptive_thinking = models.BooleanField(default=False)
    # For these two, null means that the provider does not say.
    sees_images = models.BooleanField(null=True, editable=False)
    efforts = models.JSONField(null=True, editable=False)
    is_embedding = models.BooleanField("for embeddings", default=False)
    # What else the provider lists, for its own kind to use.
    details = models.JSONField(default=dict, editable=False)
    # A copy of the list price, so that listing models never waits for the price tables.
    pricing = models.JSONField(null=True, editable=False)
    # False for a model that an admin named, which a refresh therefore never withdraws.
    is_listed = models.BooleanField(default=True)
    is_withdrawn = models.BooleanField("no longer listed", default=False)

    # An admin's corrections, which no refresh touches. Prices are US dollars for a million tokens.
    context_window_override = models.PositiveIntegerField("context window", null=True, blank=True)
    sees_images_override = models.BooleanField("sees images", null=True, blank=True)
    efforts_override = models.JSONField("reasoning efforts", null=True, blank=True)
    input_price = _price("input price")
    cached_input_price = _price("cached input price")
    output_price = _price("output price")

    class Meta:
        verbose_name = "model"
        constraints = [models.UniqueConstraint(fields=["provider", "name"], name="model_names")]

    def __str__(self) -> str:
        return f"{self.provider.name}/{self.name}"


class Fallback(models.Model):
    model = models.ForeignKey(ProviderModel, models.CASCADE, related_name="fallbacks")
    position = models.IntegerField(default=0, help_text="The lowest is tried first.")
    substitute = models.ForeignKey(ProviderModel, models.CASCADE, related_name="+")

    class Meta:
        ordering = ["position", "pk"]

    def __str__(self) -> str:
        return str(self.substitute)


config.watch(Provider)
config.watch(ProviderModel)
config.watch(Fallback)
config.watch_members(Provider.groups.through)
config.watch_members(ProviderModel.groups.through)
