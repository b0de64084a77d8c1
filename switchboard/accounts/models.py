import uuid

from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)

    @property
    def role(self) -> str:
        return "admin" if self.is_superuser else "user"


class ApiToken(models.Model):
    """Only the digest is stored. A token is long and random, so a fast hash is enough."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    prefix = models.CharField(max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    # For an outside agent, which with a whole token could approve its own calls by making another.
    is_mcp_only = models.BooleanField("only for /mcp", default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # The row outlives its revocation, so that past usage still names it.
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"
