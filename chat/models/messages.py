import uuid
from copy import copy
from typing import Self

from django.db import models
from django.utils import timezone

from chat.models.conversations import Conversation, PartsField
from chat.parts import ToolCall, part_json, visible_text
from switchboard.core import jsonio
from tools.protocol import CallStatus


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


UNFINISHED = (Status.STREAMING, Status.AWAITING_APPROVAL)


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

    # What the user asked of this answer when regenerating it, such as to be shorter.
    instruction = models.TextField(blank=True, default="")
    # The earlier version that the instruction is about.
    revises_id = models.UUIDField(null=True)
    # Shared by the answers that several models gave side by side.
    comparison_id = models.UUIDField(null=True)
    # When the user last changed an answer's words.
    edited_at = models.DateTimeField(null=True)
    # When the user last switched to the branch that ends here.
    chosen_at = models.DateTimeField(null=True)

    # Whatever was out of the ordinary in the way to `model`. See `Routing` in chat.api.shapes.
    routing = models.JSONField(default=dict)

    # Only the turn that holds the lease may write to a streaming message.
    lease = models.UUIDField(null=True)
    lease_expires_at = models.DateTimeField(null=True)
    stop_requested = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["conversation", "position"], name="message_order")]
        indexes = [
            models.Index(fields=["conversation", "parent_id"], name="versions"),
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

    @property
    def asked_model(self) -> str:
        return str(self.routing.get("persona") or self.routing.get("in_place_of") or self.model)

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
            "routing": self.routing,
            "usage": usage if self.role == Role.ASSISTANT else None,
            "error": self.error,
            "finish_reason": self.finish_reason or None,
            "revision": self.revision,
            "instruction": self.instruction or None,
            "comparison_id": self.comparison_id,
            "edited_at": self.edited_at,
            "created_at": self.created_at,
        }
