"""A chat's active branch as a Markdown document."""

import re
from collections.abc import Iterator

from chat.models import Conversation, Role
from chat.parts import Attachment, Part, Text, ToolCall
from chat.sharing.branch import active_branch

FENCE = re.compile(r"^ {0,3}(`{3,}(?=[^`\n]*$)|~{3,})(.*)$", re.MULTILINE)
MARKUP = re.compile(r"[\\`*_\[\]<>#&~$]")


def conversation_as_markdown(conversation: Conversation, *, you: str) -> Iterator[str]:
    yield f"# {_literal(conversation.title)}\n" if conversation.title else ""
    for message in active_branch(conversation):
        if blocks := [block for part in message.parts if (block := _block(part))]:
            author = you if message.role == Role.USER else message.model or message.role.capitalize()
            yield "\n\n".join([f"\n## {_literal(author)}", *blocks]) + "\n"


def _block(part: Part) -> str:
    match part:
        case Text():
            return _with_fence_closed(part.text.strip("\n"))
        case Attachment():
            return f"> 📎 {_literal(part.name)}"
        case ToolCall():
            return f"> 🔧 {_literal(part.name)}"
    return ""


def _literal(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _with_fence_closed(text: str) -> str:
    """An answer that was cut off inside its code would swallow the rest of the chat."""
    opening = ""
    for fence, rest in FENCE.findall(text):
        if not opening:
            opening = fence
        elif fence.startswith(opening) and not rest.strip():
            opening = ""
    return f"{text}\n{opening}" if opening else text
