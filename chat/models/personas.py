import secrets
import uuid
from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import models
from django.utils import timezone
from django.utils.text import slugify

# No provider's name has a colon, so this never hides a model.
PERSONA_PREFIX = "persona:"
MAX_PERSONAS = 500


class Persona(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    # It outlasts a rename. Its random end keeps anyone from taking over the chats of a deleted persona.
    slug = models.CharField(max_length=60, unique=True, editable=False)
    name = models.CharField(max_length=100)
    description = models.CharField(max_length=300, blank=True)
    system_prompt = models.TextField(blank=True)
    model = models.CharField(max_length=500)
    parameters = models.JSONField(default=dict)
    # Ids of whole extensions, and `EXTENSION/TOOL`. Null allows whatever the user has.
    tools = models.JSONField(null=True, default=None)
    groups = models.ManyToManyField(Group, related_name="+", blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.id)

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.slug = self.slug or f"{slugify(self.name)[:40]}-{secrets.token_hex(4)}".lstrip("-")
        super().save(*args, **kwargs)

    @property
    def model_id(self) -> str:
        return PERSONA_PREFIX + self.slug
