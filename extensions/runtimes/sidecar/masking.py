"""Blots a sidecar's secrets out of what it says, before an admin or a user reads it."""

import re
from collections import defaultdict, deque
from uuid import UUID

from extensions.runtimes.sidecar import tokens
from switchboard.core.secrets import masked

# A shorter one would blot out ordinary words.
SHORTEST_SECRET = 4
KEPT_PER_HOLDER = 200
TOKEN = re.compile(rf"{tokens.PREFIX}[\w.:-]+")


class Mask:
    def __init__(self, signing_secret: str) -> None:
        self._signing_key = signing_secret.removeprefix("whsec_")
        # By user, and under None the admin's. One that was replaced may still be in the output.
        self._secrets = defaultdict[UUID | None, deque[str]](lambda: deque(maxlen=KEPT_PER_HOLDER))

    def add(self, secret: str, holder: UUID | None) -> None:
        if len(secret) >= SHORTEST_SECRET and secret not in self._secrets[holder]:
            self._secrets[holder].append(secret)

    def over(self, text: str) -> str:
        """The users' come last, or one could set a guess as their secret and see whether it matches."""
        text = masked(TOKEN.sub("[token]", text), [self._signing_key, *self._secrets[None]])
        return masked(text, (each for holder, own in self._secrets.items() if holder for each in own))
