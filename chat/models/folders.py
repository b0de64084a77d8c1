import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from switchboard.core import jsonio


class Folder(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    # What a chat that is started in this folder begins with.
    model = models.TextField(blank=True)
    system_prompt = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.id)

    def as_json(self) -> jsonio.JsonObject:
        return {
            "id": self.id,
            "name": self.name,
            "model": self.model,
            "system_prompt": self.system_prompt,
            "created_at": self.created_at,
        }
