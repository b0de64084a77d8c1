"""What a tool is. The turn and the model never learn where one runs."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypedDict
from uuid import UUID

from django.db import models

from switchboard.core import jsonio
from switchboard.core.jsonio import JsonObject


class CallStatus(models.TextChoices):
    PENDING = "pending"
    APPROVED = "approved"
    RUNNING = "running"
    DONE = "done"


OPEN_STATUSES = (CallStatus.PENDING, CallStatus.APPROVED, CallStatus.RUNNING)


class Decision(models.TextChoices):
    ONCE = "once"
    CHAT = "chat"
    ALWAYS = "always"
    DENY = "deny"


class ToolError(Exception):
    """A failure that the model is told about, so that it can recover."""


def as_text(value: object) -> str:
    """A result that came as JSON, as the model is given it."""
    return value if isinstance(value, str) else jsonio.dumps(value)


def reason_in(error: object) -> str:
    return as_text(error) or "The tool failed, and gave no reason."


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """A tool as a model is shown it: a legal name, and a schema with an object root."""

    name: str
    description: str
    parameters: JsonObject


@dataclass(frozen=True, slots=True, kw_only=True)
class Declaration:
    """A tool as its extension declares it."""

    extension: str
    release: str
    name: str
    description: str
    parameters: JsonObject
    # The same with an object root, which providers insist on.
    wire_parameters: JsonObject
    read_only: bool
    needs_approval: bool
    timeout: float
    # No decision outlasts one call.
    always_asks: bool = False
    # Only other extensions call it.
    is_internal: bool = False
    # Only the tab which has its mode open may use it.
    is_for_mode: bool = False


class Progress(TypedDict):
    done: float
    total: float | None
    message: str | None


class Source(TypedDict):
    title: str
    url: str


@dataclass(frozen=True, slots=True)
class Output:
    """The model gets the text and the images. The rest is for the user."""

    text: str
    # As data: URLs.
    images: Sequence[str] = ()
    # Shown as links under the answer.
    sources: Sequence[Source] = ()
    # What the page needs to show the tool's own interface.
    app: JsonObject | None = None


@dataclass(frozen=True, slots=True)
class Invocation:
    id: str
    args: JsonObject
    user_id: UUID
    # The socket that the request came over, if any.
    connection: str | None
    # Shows the user how far a slow call has come. Nothing of it is stored.
    report_progress: Callable[[Progress], Awaitable[None]] | None = None
    # The API token that the request came with. Its budget covers what the tool asks of a model.
    token_id: UUID | None = None


class Tool(Protocol):
    @property
    def declaration(self) -> Declaration: ...

    @property
    def location(self) -> str: ...

    async def run(self, invocation: Invocation) -> Output:
        """Return the result, or raise ToolError. Cancelling must abandon the work."""
