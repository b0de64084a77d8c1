"""The options that a person may set for a chat or a persona."""

from dataclasses import replace
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from chat.providers.types import Options, Prompt
from chat.providers.upstream import Persona
from switchboard.core.jsonio import JsonObject

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)


class Parameters(BaseModel):
    """What is left out is left to the provider."""

    model_config = ConfigDict(extra="forbid")

    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)
    max_tokens: int | None = Field(None, ge=1, le=10_000_000)
    effort: Effort | None = None

    def as_stored(self) -> JsonObject:
        return self.model_dump(exclude_none=True)


def options_of(stored: JsonObject) -> Options:
    return Options(**stored)


def with_persona(prompt: Prompt, persona: Persona) -> Prompt:
    """The persona's instructions come first, and its parameters fill what the request leaves open."""
    unset = {
        name: value for name, value in persona.parameters.items() if getattr(prompt.options, name) is None
    }
    system = "\n\n".join(filter(None, [persona.system_prompt, prompt.system]))
    return replace(prompt, system=system, options=replace(prompt.options, **unset))
