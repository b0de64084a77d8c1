from dataclasses import dataclass

from chat.turn.events import Follower
from switchboard.accounts.auth import Caller


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a request came from: a socket, whose tab is the first choice for tools, or an HTTP request."""

    caller: Caller
    connection: str | None = None
    follower: Follower | None = None
