import uuid
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from chat.models.folders import Folder
from chat.parts import Part, load_parts
from switchboard.core import jsonio
from tools.protocol import Declaration

MAX_TEXT_CHARACTERS = 1_000_000


class PartsField(models.Field[list[Part], list[Part]]):
    """Stored as JSON text, because PostgreSQL's JSON type would reorder the blocks kept for replay.

    The first migration names it by this module.
    """

    def get_internal_type(self) -> str:
        return "TextField"

    def get_prep_value(self, value: Any) -> str:
        return jsonio.dumps(value)

    def from_db_value(self, value: str, *_: Any) -> list[Part]:
        return load_parts(value)

    def to_python(self, value: Any) -> list[Part]:
        return load_parts(value) if isinstance(value, str) else value

    def value_to_string(self, obj: models.Model) -> str:
        return self.get_prep_value(self.value_from_object(obj))


class NotDeleted(models.Manager["Conversation"]):
    def get_queryset(self) -> models.QuerySet[Conversation]:
        return super().get_queryset().filter(deleted_at=None)


class Conversation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    title = models.CharField(max_length=200, blank=True)
    # The first words stand in, until a model or the user gives a title.
    has_provisional_title = models.BooleanField(default=False)
    system_prompt = models.TextField(blank=True)
    # What the user keeps from this chat: ids of whole extensions, and `EXTENSION/TOOL`.
    tools_off = models.JSONField(default=list)
    # The model that was asked last.
    model = models.TextField(blank=True)
    # As `chat.providers.parameters` describes them.
    parameters = models.JSONField(default=dict)
    # Never listed, searched or exported, and deleted once `expires_at` has passed.
    is_temporary = models.BooleanField(default=False)
    expires_at = models.DateTimeField(null=True)
    # The conversation that this one began as a copy of, which may be gone.
    forked_from_id = models.UUIDField(null=True)
    # The end of the active branch.
    leaf_id = models.UUIDField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    folder = models.ForeignKey(
        Folder, models.SET_NULL, null=True, blank=True, related_name="conversations", db_index=False
    )
    tags = models.JSONField(default=list)
    is_pinned = models.BooleanField(default=False)
    is_archived = models.BooleanField(default=False)
    # Set by each turn, and cleared by the tab that shows how it ended.
    is_unread = models.BooleanField(default=False)
    # A deleted chat can be brought back until it is purged. Queries that join it must leave it out.
    deleted_at = models.DateTimeField(null=True)

    objects = NotDeleted()
    with_deleted = models.Manager()  # noqa: DJ012 (taken for a field)

    class Meta:
        indexes = [
            models.Index(fields=["user", "-updated_at"], name="latest_conversations"),
            models.Index(fields=["user", "-updated_at"], condition=models.Q(is_pinned=True), name="pinned"),
            models.Index(
                fields=["user", "-updated_at"], condition=models.Q(is_archived=True), name="archived"
            ),
            models.Index(
                fields=["folder", "-updated_at"], condition=models.Q(folder__isnull=False), name="filed"
            ),
            models.Index(fields=["deleted_at"], condition=models.Q(deleted_at__isnull=False), name="deleted"),
            models.Index(
                fields=["expires_at"], condition=models.Q(expires_at__isnull=False), name="expiring"
            ),
        ]

    def __str__(self) -> str:
        return str(self.id)

    def allows(self, tool: Declaration) -> bool:
        return tool.extension not in self.tools_off and f"{tool.extension}/{tool.name}" not in self.tools_off

    def as_json(self) -> jsonio.JsonObject:
        return {
            "id": self.id,
            "title": self.title,
            "system_prompt": self.system_prompt,
            "tools_off": self.tools_off,
            "model": self.model,
            "parameters": self.parameters,
            "is_temporary": self.is_temporary,
            "forked_from_id": self.forked_from_id,
            "created_at": self.created_at,
            "updated_at": self.updated_at,
            "folder_id": self.folder_id,
            "tags": self.tags,
            "is_pinned": self.is_pinned,
            "is_archived": self.is_archived,
            "is_unread": self.is_unread,
        }
