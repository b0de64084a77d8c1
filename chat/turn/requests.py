"""What a client may ask of a turn. REST and the socket check the same shapes."""

from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, BaseModel, Field

from chat.models.conversations import MAX_TEXT_CHARACTERS
from tools.protocol import Decision


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("A message cannot be empty")
    return text


ModelId = Annotated[str, Field(min_length=1, max_length=500, examples=["loopback/echo"])]


class NewMessage(BaseModel):
    content: Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS), AfterValidator(_not_blank)]
    model: ModelId
    parent_id: UUID | None = Field(None, description="By default, the end of the active branch.")
    id: UUID | None = Field(None, description="Sending the same id twice makes one turn.")


class NewAttempt(BaseModel):
    model: ModelId | None = Field(None, description="By default, the model that was asked before.")


class NewDecision(BaseModel):
    decision: Decision
