"""Where an MCP server is, and what it is given."""

import re
import shlex
from dataclasses import dataclass, field
from uuid import UUID

from extensions.manifest import Manifest, McpSection, OAuthSection
from extensions.runtimes.sidecar.entry import Url, read_entry
from extensions.settings import Settings
from switchboard.core.secrets import masked

# A shorter value, such as "1" or "true", would blot out ordinary words.
SHORTEST_SECRET = 8
MAX_MESSAGE_BYTES = 32 << 20
PLACEHOLDER = re.compile(r"\$\{([^}]*)\}")


class Unreachable(Exception):
    """The server cannot be used for now. The text is for an admin, and holds no secret."""


class NeedsCredentials(Unreachable):
    """The server is there, and answers 401 or 403."""


class NeedsSignIn(Unreachable):
    """The user has no OAuth token that the server takes."""


class SessionLost(Unreachable):
    """The server did not act on the request, which can be sent again on a new connection."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Address:
    """A connection is kept for as long as this stays the same."""

    slug: str
    # With its placeholders, so it is fit to show.
    entry: str
    section: McpSection
    values: dict[str, str] = field(repr=False)
    # Set if the command runs among the files of a package.
    release_id: UUID | None = None

    @classmethod
    def of(cls, manifest: Manifest, values: dict[str, str], release_id: UUID | None = None) -> Address:
        return cls(
            slug=manifest.id,
            entry=manifest.entry.strip(),
            section=manifest.mcp,
            values=values,
            release_id=release_id,
        )

    @property
    def oauth(self) -> OAuthSection | None:
        return self.section.oauth

    @property
    def url(self) -> str | None:
        return (
            self._filled(self.entry) if isinstance(read_entry(self.entry, may_be_image=False), Url) else None
        )

    @property
    def command(self) -> list[str]:
        return [self._filled(word) for word in shlex.split(self.entry)]

    @property
    def headers(self) -> dict[str, str]:
        return self._looked_up(self.section.headers)

    @property
    def env(self) -> dict[str, str]:
        return self._looked_up(self.section.env)

    def without_secrets(self, text: str) -> str:
        pieces = [piece for value in self.values.values() for piece in re.split(r"[ &=]", value)]
        return masked(
            text, (each for each in [*self.values.values(), *pieces] if len(each) >= SHORTEST_SECRET)
        )

    def _looked_up(self, settings: dict[str, str]) -> dict[str, str]:
        return {key: self.values[name] for key, name in settings.items() if name in self.values}

    def _filled(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda found: self.values.get(found[1], found[0]), text)


def values_of(settings: Settings) -> dict[str, str]:
    """Those that are filled in, secrets included."""
    values = settings.values() | {name: settings.secret(name) for name in settings.secrets_set()}
    return {name: value for name, value in values.items() if isinstance(value, str)}
