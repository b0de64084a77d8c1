import uuid
from datetime import datetime, timedelta

from django.contrib.auth.models import AbstractUser, Group
from django.db import models
from django.utils import timezone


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


def in_a_week() -> datetime:
    return timezone.now() + timedelta(days=7)


class Invitation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    email = models.EmailField(blank=True, help_text="The new account gets this address, for password resets.")
    groups = models.ManyToManyField(Group, blank=True, related_name="+")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(default=in_a_week)
    accepted_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return self.email or f"Link of {self.created_at:%Y-%m-%d %H:%M}"


class ProvidedRights(models.Model):
    """What the identity provider gave a user, and so may take away. The rest was given by hand."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    groups = models.ManyToManyField(Group, related_name="+")
    is_admin = models.BooleanField(default=False)

    def __str__(self) -> str:
        return str(self.user)
