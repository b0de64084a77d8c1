"""Switchboard's own format, which docs/your-data.md describes. Every importer produces these records.

A field is named after its column. A test fails for a column that is neither here nor listed as left out.
"""

from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal
from uuid import UUID

from django.utils.crypto import salted_hmac
from pydantic import AfterValidator, AwareDatetime, BaseModel, Field

from chat.api.shapes import Routing
from chat.models import Role, Status
from chat.parts import Attachment, Part, Reasoning, Text, ToolCall
from chat.providers.parameters import Parameters
from switchboard.core import jsonio

VERSION = 1
CONVERSATION_FORMAT = "switchboard.conversation"
ACCOUNT_FORMAT = "switchboard.account"

Count = Annotated[int, Field(ge=0, lt=2**31)]
Tokens = Annotated[int, Field(ge=0, lt=2**63)]
StoredParameters = Annotated[dict[str, Any], AfterValidator(lambda given: Parameters(**given).as_stored())]
StoredRouting = Annotated[
    dict[str, Any],
    AfterValidator(lambda given: Routing(**given).model_dump(exclude_unset=True) if given else {}),
]


class FileRecord(BaseModel):
    id: UUID
    name: str
    created_at: AwareDatetime | None = None
    # Where its bytes are: a member of the archive or, in a file that stands alone, Base64.
    path: str | None = None
    content: str | None = None


class MessageRecord(BaseModel):
    id: UUID
    parent_id: UUID | None = None
    role: Role
    status: Status = Status.COMPLETE
    parts: list[Annotated[Part, Field(discriminator="type")]]
    model: str = ""
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    cost: Annotated[Decimal, Field(ge=0, lt=10**9)] | None = None
    error: dict[Literal["code", "message"], str] | None = None
    finish_reason: str = Field(default="", max_length=20)
    revision: Count = 0
    instruction: str = ""
    revises_id: UUID | None = None
    routing: StoredRouting = Field(default_factory=dict)
    comparison_id: UUID | None = None
    edited_at: AwareDatetime | None = None
    chosen_at: AwareDatetime | None = None
    created_at: AwareDatetime
    seal: str | None = None


class ConversationRecord(BaseModel):
    id: UUID
    title: str = Field(default="", max_length=200)
    has_provisional_title: bool = False
    system_prompt: str = ""
    tools_off: list[str] = []
    model: str = ""
    parameters: StoredParameters = {}
    forked_from_id: UUID | None = None
    leaf_id: UUID | None = None
    folder_id: UUID | None = None
    tags: list[Annotated[str, Field(max_length=50)]] = Field(default=[], max_length=20)
    is_pinned: bool = False
    is_archived: bool = False
    is_unread: bool = False
    created_at: AwareDatetime
    updated_at: AwareDatetime
    # A parent comes before its children.
    messages: list[MessageRecord]
    files: list[FileRecord] = []

    @cached_property
    def files_by_id(self) -> dict[str, FileRecord]:
        return {str(file.id): file for file in self.files}


class FolderRecord(BaseModel):
    id: UUID
    name: str = Field(max_length=100)
    model: str = ""
    system_prompt: str = ""
    created_at: AwareDatetime


class PersonaRecord(BaseModel):
    id: UUID
    slug: str
    name: str = Field(max_length=100)
    description: str = Field(default="", max_length=300)
    system_prompt: str = ""
    model: str = Field(max_length=500)
    parameters: StoredParameters = {}
    tools: list[str] | None = None
    created_at: AwareDatetime


def columns_of(record: type[BaseModel]) -> list[str]:
    return [name for name in record.model_fields if name not in ("messages", "files", "seal")]


def without_trust(part: Part, role: str) -> Part:
    """The part without what would pass hooks unseen: a provider's blocks, and any claim to have passed."""
    if not isinstance(part, Attachment) and part.replay:
        part = replace(part, replay=None)
    if not isinstance(part, Reasoning) and part.screening and part.screening["edited_by"]:
        part = replace(part, screening={**part.screening, "edited_by": []})
    if isinstance(part, Text) and role == Role.ASSISTANT and not part.is_edited:
        part = replace(part, is_edited=True)
    if isinstance(part, ToolCall) and not part.is_imported:
        part = replace(part, is_imported=True)
    return part


def seal_of(parts: list[Part], role: str) -> str | None:
    """Shows that this server wrote these parts in this role, if they hold anything that it has to trust."""
    if all(without_trust(part, role) is part for part in parts):
        return None
    return salted_hmac("chat.archive.seal", jsonio.dumps([role, parts]), algorithm="sha256").hexdigest()
