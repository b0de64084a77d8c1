import uuid
from copy import copy
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from chat.parts import Part, ToolCall, load_parts, part_json, visible_text
from switchboard.core import jsonio
from tools.protocol import CallStatus, Declaration

MAX_TEXT_CHARACTERS = 1_000_000


class Role(models.TextChoices):
    USER = "user"
    ASSISTANT = "assistant"


class Status(models.TextChoices):
    STREAMING = "streaming"
    AWAITING_APPROVAL = "awaiting_approval"
    COMPLETE = "complete"
    STOPPED = "stopped"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class PartsField(models.Field[list[Part], list[Part]]):
    """Stored as JSON text, because PostgreSQL's JSON type would reorder the blocks kept for replay."""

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


class Conversation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    title = models.CharField(max_length=200, blank=True)
    system_prompt = models.TextField(blank=True)
    # What the user keeps from this chat: ids of whole extensions, and `EXTENSION/TOOL`.
    tools_off = models.JSONField(default=list)
    # The model that was asked last.
    model = models.TextField(blank=True)
    # The end of the active branch.
    leaf_id = models.UUIDField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["user", "-updated_at"], name="latest_conversations")]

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
            "created_at": self.created_at,
            "updated_at": self.updated_at,
        }


class Message(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages", db_index=False)
    # Not a foreign key: Django would follow one recursively to delete a long chat.
    parent_id = models.UUIDField(null=True)
    # The order in which the conversation's messages were stored, so a parent always comes first.
    position = models.IntegerField()
    role = models.CharField(max_length=20, choices=Role)
    status = models.CharField(max_length=20, choices=Status)
    parts = PartsField(default=list)
    model = models.TextField(blank=True)
    input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    cost = models.DecimalField(max_digits=20, decimal_places=10, null=True)
    error = models.JSONField(null=True)
    finish_reason = models.CharField(max_length=20, blank=True)
    revision = models.IntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    # Only the turn that holds the lease may write to a streaming message.
    lease = models.UUIDField(null=True)
    lease_expires_at = models.DateTimeField(null=True)
    stop_requested = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["conversation", "position"], name="message_order")]
        indexes = [
            models.Index(
                fields=["lease_expires_at"], condition=models.Q(lease_expires_at__isnull=False), name="leases"
            ),
            models.Index(
                fields=["conversation"],
                condition=models.Q(status="awaiting_approval"),
                name="awaiting_approval",
            ),
        ]

    def __str__(self) -> str:
        return str(self.id)

    def snapshot(self) -> Self:
        """A copy that later changes do not reach, and so is safe to hand to another thread."""
        twin = copy(self)
        twin.parts = [copy(part) for part in self.parts]
        return twin

    def calls(self, *statuses: CallStatus) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall) and part.status in statuses]

    def as_json(self) -> jsonio.JsonObject:
        usage = {
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "cost": None if self.cost is None else float(self.cost),
        }
        return {
            "id": self.id,
            "conversation_id": self.conversation_id,
            "parent_id": self.parent_id,
            "role": self.role,
            "status": self.status,
            "content": visible_text(self.parts),
            "parts": [part_json(part) for part in self.parts],
            "model": self.model or None,
            "usage": usage if self.role == Role.ASSISTANT else None,
            "error": self.error,
            "finish_reason": self.finish_reason or None,
            "revision": self.revision,
            "created_at": self.created_at,
        }
