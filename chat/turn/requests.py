"""What a client may ask of a turn. REST and the socket check the same shapes."""

from typing import Annotated, Self
from uuid import UUID

from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, Field, model_validator

from chat.models.conversations import MAX_TEXT_CHARACTERS
from tools.protocol import Decision


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError(_("A message cannot be empty"))
    return text


ModelId = Annotated[str, Field(min_length=1, max_length=500, examples=["loopback/echo"])]
Words = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS), AfterValidator(_not_blank)]

MOST_COMPARED = 4
MOST_FILES = 20


class NewMessage(BaseModel):
    content: str = Field("", max_length=MAX_TEXT_CHARACTERS, description="May be empty if there are files.")
    files: list[UUID] | None = Field(
        None, max_length=MOST_FILES, description="Your uploads. By default, those of the question replaced."
    )
    model: ModelId
    parent_id: UUID | None = Field(None, description="By default, the end of the active branch.")
    id: UUID | None = Field(None, description="Sending the same id twice makes one turn.")
    replaces: UUID | None = Field(None, description="A question that this is a new version of.")
    compare_with: list[ModelId] = Field(
        [], max_length=MOST_COMPARED - 1, description="Other models, which answer side by side."
    )

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if self.replaces and self.parent_id:
            raise ValueError(_("Give either parent_id or replaces"))
        return self


class Continuation(BaseModel):
    model: ModelId | None = Field(None, description="By default, the model that was asked before.")


class NewAttempt(Continuation):
    instruction: Words | None = Field(None, description="How the earlier answer should change.")


class NewWording(BaseModel):
    content: Words
    as_copy: bool = Field(False, description="Keep the answer as it is, and add a version.")


class NewDecision(BaseModel):
    decision: Decision
