"""The typed parts that a message is made of. Vendors' formats stay in `chat.providers`."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypedDict

import orjson

from switchboard.core.jsonio import JsonObject
from tools.protocol import CallStatus, Decision, Source, ToolError
from tools.schemas import read_arguments


class Replay(TypedDict):
    """A provider's opaque data, sent back unchanged and only to whoever issued it."""

    issuer: str
    data: JsonObject


class Refusal(TypedDict):
    extension: str
    message: str
    # The hook broke, rather than judged.
    is_failure: bool


class Screening(TypedDict):
    """What server hooks have made of a text. The user keeps the original, and models get this."""

    text: str
    # The stamps of the hooks that changed it.
    edited_by: list[str]
    refusal: Refusal | None


@dataclass(slots=True, kw_only=True)
class Text:
    type: Literal["text"] = "text"
    text: str
    # An answer that calls tools takes several requests to the model; this numbers them.
    round: int = 0
    screening: Screening | None = None
    replay: Replay | None = None
    # In an answer: a person wrote it, so hooks check it as they do a question.
    is_edited: bool = False


@dataclass(slots=True, kw_only=True)
class Reasoning:
    type: Literal["reasoning"] = "reasoning"
    text: str
    replay: Replay | None = None
    round: int = 0
    duration_ms: int | None = None


@dataclass(slots=True, kw_only=True)
class ToolCall:
    """A call together with its result, so that history can never hold one without the other."""

    type: Literal["tool_call"] = "tool_call"
    id: str
    # The provider's id for the call. It may be empty or repeated, so it is never a key of ours.
    wire_id: str
    name: str
    # JSON text as the model wrote it, which may be empty or broken.
    arguments: str
    replay: Replay | None = None
    round: int = 0

    tool: str | None = None
    extension: str | None = None
    location: str | None = None
    status: CallStatus = CallStatus.PENDING
    decision: Decision | None = None
    # By an admin's rule, so no decision outlasts this call.
    always_asks: bool = False
    result: str | None = None
    is_error: bool = False
    duration_ms: int | None = None
    images: Sequence[str] = ()
    sources: Sequence[Source] = ()
    app: JsonObject | None = None
    screening: Screening | None = None
    # No model here wrote it, so hooks check its arguments as well as its result.
    is_imported: bool = False

    def settle(self, result: str, *, is_error: bool) -> None:
        self.status, self.result, self.is_error = CallStatus.DONE, result, is_error


@dataclass(slots=True, kw_only=True)
class Attachment:
    """One of the user's files, in a question or an answer. `File.as_part` makes it."""

    type: Literal["file"] = "file"
    id: str
    name: str
    media_type: str
    size: int
    width: int | None = None
    height: int | None = None
    round: int = 0
    screening: Screening | None = None

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")


Part = Text | Reasoning | ToolCall | Attachment

_KINDS: dict[str, type[Part]] = {
    "text": Text,
    "reasoning": Reasoning,
    "tool_call": ToolCall,
    "file": Attachment,
}


def load_parts(stored: str) -> list[Part]:
    return [_KINDS[fields["type"]](**fields) for fields in orjson.loads(stored)]


def visible_text(parts: Iterable[Part]) -> str:
    return "\n\n".join(part.text for part in parts if isinstance(part, Text) and part.text)


def part_json(part: Part) -> JsonObject:
    """A part as clients see it, without what only a provider needs."""
    if isinstance(part, Attachment):
        return {
            name: getattr(part, name)
            for name in ("type", "id", "name", "media_type", "size", "width", "height")
        }
    if isinstance(part, Reasoning):
        return {"type": part.type, "text": part.text, "duration_ms": part.duration_ms}
    if isinstance(part, Text):
        return {"type": part.type, "text": part.text}
    arguments: JsonObject | str = part.arguments
    with suppress(ToolError):
        arguments = read_arguments(part.arguments)
    return {
        "type": part.type,
        "id": part.id,
        "name": part.name,
        "tool": part.tool,
        "extension": part.extension,
        "location": part.location,
        "arguments": arguments,
        "status": part.status,
        "decision": part.decision,
        "always_asks": part.always_asks,
        "result": part.result,
        "is_error": part.is_error,
        "duration_ms": part.duration_ms,
        "images": part.images,
        "sources": part.sources,
        "app": part.app,
    }
