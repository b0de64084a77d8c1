import uuid

from django.core.validators import RegexValidator
from django.db import models

from switchboard.core import config

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,49}"
NAME_RULE = "Use up to 50 letters, digits, dots, dashes or underscores, with no spaces, as in “my-openai”."


class Provider(models.Model):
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
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class ProviderKey(models.Model):
    provider = models.ForeignKey(Provider, models.CASCADE, related_name="keys")
    position = models.IntegerField()
    encrypted = models.TextField(editable=False)

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return f"Key {self.position + 1}"


class ProviderModel(models.Model):
    provider = models.ForeignKey(Provider, models.CASCADE, related_name="models", db_index=False)
    name = models.CharField(max_length=300, help_text="As the provider knows it. On Azure, the deployment.")
    label = models.TextField(blank=True)
    position = models.IntegerField(default=0)
    is_hidden = models.BooleanField("hidden", default=False)
    calls_tools = models.BooleanField("offer tools", default=True)
    context_window = models.IntegerField(null=True, blank=True)
    max_output_tokens = models.IntegerField(null=True, blank=True)
    adaptive_thinking = models.BooleanField(default=False)
    # A copy of the list price, so that listing models never waits for the price tables.
    pricing = models.JSONField(null=True, editable=False)
    # False for a model that an admin named, which a refresh therefore never withdraws.
    is_listed = models.BooleanField(default=True)
    is_withdrawn = models.BooleanField("no longer listed", default=False)

    class Meta:
        verbose_name = "model"
        constraints = [models.UniqueConstraint(fields=["provider", "name"], name="model_names")]

    def __str__(self) -> str:
        return f"{self.provider.name}/{self.name}"


# Keys change only together with their provider.
config.watch(Provider)
config.watch(ProviderModel)
