"""What a kind may do beyond its wire format. None of it imports an SDK, and only coroutines wait."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from chat.providers.upstream import Model, Rates, Upstream
from tools.protocol import Tool


@dataclass(frozen=True, slots=True, kw_only=True)
class Option:
    """A field that only this kind's form has. Its value goes into `Provider.options`."""

    name: str
    label: str
    help: str
    # Otherwise it is a line of text.
    is_flag: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Window:
    """A limit that starts afresh, such as `five_hour` or `weekly`."""

    name: str
    used: float | None
    cap: float | None
    is_exceeded: bool
    resets_at: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class AccountUsage:
    """As the provider counts it, for its present billing period. None means unknown."""

    name: str
    plan: str | None
    credits_left: float | None
    credits_a_month: float | None
    extra_credits: float | None
    windows: list[Window]
    requests: float | None
    input_tokens: float | None
    output_tokens: float | None
    cost: float | None


@dataclass(frozen=True, slots=True)
class Hit:
    title: str
    url: str
    snippet: str


class Traits:
    """These defaults suit a plain API."""

    options: Sequence[Option] = ()
    # Its form asks who may use it, since that decides whether it needs a key.
    asks_for_user = False
    # Where `local_key` looks, for an admin to read.
    local_key_source = ""
    # Whether it has `sign_in`, `usage_of` and `search`.
    signs_in = reports_usage = searches = False

    def check(self, upstream: Upstream) -> None:
        """Raise Invalid if an admin's choices do not go together."""

    def local_key(self) -> str:
        """A key that the vendor's own program has left on this machine."""
        return ""

    def rates(self, model_name: str) -> Rates | None:
        """At this hour, in place of the list price."""
        return None

    def notes(self, model: Model) -> list[str]:
        """A few words each, for the picker."""
        return []

    def arranged(self, models: Sequence[Model]) -> Sequence[Model]:
        """One provider's models as they are listed now. One that is left out can still be asked by name."""
        return models

    def beat(self, pool: Sequence[Upstream]) -> None:
        """Once a second for each provider that `reports_usage`, to start whatever is due."""

    async def tools(self, upstream: Upstream, user_id: UUID) -> Sequence[Tool]:
        """Offered beside the user's own, in chats with this provider."""
        return ()

    async def revive(self, pool: Sequence[Upstream]) -> None:
        """Every key has met a setback. It may ask the provider which of them are over it."""

    async def sign_in(self, show: Callable[[str], Awaitable[None]]) -> str:
        """Show the address that the admin must open, and return the key that comes of it."""
        raise NotImplementedError

    async def usage_of(self, upstream: Upstream) -> AccountUsage:
        raise NotImplementedError

    async def search(self, upstream: Upstream, query: str, count: int) -> list[Hit]:
        raise NotImplementedError
