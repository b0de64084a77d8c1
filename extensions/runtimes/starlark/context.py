"""`ctx`: what a script is told with each call, and what it may ask of the server."""

import logging
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field, ValidationError, validate_call

from extensions import events, storage
from extensions.host import chat_host
from extensions.registry import Installed
from switchboard.accounts.models import User
from switchboard.core import bus, config, db
from switchboard.core.errors import Invalid, TooLarge
from switchboard.core.jsonio import JsonObject
from tools.models import Call

script_log = logging.getLogger("extensions.log")

# By each question that child.py can ask, the permission that it needs.
QUESTIONS = {
    **dict.fromkeys(["get", "set", "add", "keys"], "storage:user"),
    **dict.fromkeys(["conversations", "messages"], "chat:read"),
    **dict.fromkeys(["publish", "log"]),
}
MAX_QUESTIONS = 200
MAX_LOG_CHARACTERS = 2000
MAX_READ_CHARACTERS = 2_000_000

Limit = Annotated[int, Field(ge=1, le=200)]


def _describe(user_id: UUID) -> JsonObject:
    user = User.objects.get(pk=user_id)
    groups = sorted(user.groups.values_list("name", flat=True))
    role = "admin" if user.is_superuser else "user"
    return {"id": user.pk, "username": user.username, "role": role, "groups": groups}


_users = config.Cached(_describe)


class Context:
    """For one call, on behalf of one user."""

    def __init__(
        self, installed: Installed, user_id: UUID, *, conversation_id: Any = None, call_id: str | None = None
    ) -> None:
        self.installed, self.user_id = installed, user_id
        self._conversation_id, self._call_id = conversation_id, call_id
        self._asked = 0

    async def request(
        self, function: str, argument: JsonObject, event: str | None, seconds: float
    ) -> JsonObject:
        return {
            "function": function,
            "argument": argument,
            "event": event,
            "seconds": seconds,
            "settings": self.installed.settings.values(),
            "user": await _users.get(self.user_id),
        }

    async def answer(self, question: str, arguments: list[Any]) -> Any:
        self._asked += 1
        if self._asked > MAX_QUESTIONS:
            raise TooLarge(f"One call may use ctx {MAX_QUESTIONS} times.")
        if permission := QUESTIONS[question]:
            self.installed.require(permission)
        try:
            return await getattr(self, question)(*arguments)
        except ValidationError as error:
            problem = error.errors()[0]
            raise Invalid(f"{problem['input']!r:.100} does not fit here. {problem['msg']}.") from None

    @validate_call
    async def get(self, key: str) -> Any:
        return await db.read(storage.get, self.user_id, self.installed.extension, key)

    @validate_call
    async def set(self, key: str, value: Any) -> None:
        await db.write(storage.change, User(pk=self.user_id), self.installed.manifest.id, {key: value})

    @validate_call
    async def add(self, key: str, amount: int | float) -> float:
        return await db.write(storage.add, User(pk=self.user_id), self.installed.extension, key, amount)

    @validate_call
    async def keys(self) -> list[str]:
        return await db.read(storage.keys, self.user_id, self.installed.extension)

    @validate_call
    async def conversations(self, limit: Limit) -> list[JsonObject]:
        return await db.read(chat_host().conversations, self.user_id, limit)

    @validate_call
    async def messages(self, conversation_id: UUID | None, limit: Limit) -> list[JsonObject]:
        if not (conversation_id := conversation_id or await self._current_conversation()):
            return []
        messages = await db.read(chat_host().messages, self.user_id, conversation_id, limit)
        if sum(len(message["content"]) for message in messages) > MAX_READ_CHARACTERS:
            raise TooLarge(
                f"These messages hold more than {MAX_READ_CHARACTERS:,} characters. Ask for fewer."
            )
        return messages

    @validate_call
    async def publish(self, name: str, data: Any) -> None:
        events.check_publishable(self.installed.manifest, name, data)
        await self._deliver(name, data)

    @validate_call
    async def log(self, text: str) -> None:
        self._write(text[:MAX_LOG_CHARACTERS])

    async def _deliver(self, name: str, data: JsonObject) -> None:
        await bus.tell_user(self.user_id, name, data)

    def _write(self, text: str) -> None:
        script_log.info("%s: %r", self.installed.manifest.id, text)

    async def _current_conversation(self) -> Any:
        if not self._call_id:
            return self._conversation_id
        return await db.read(
            Call.objects.filter(pk=self._call_id).values_list("conversation_id", flat=True).first
        )
