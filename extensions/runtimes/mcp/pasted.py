"""What an admin pastes to add MCP servers: a URL, or the JSON that another client's docs give."""

import re
import shlex
import shutil
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

import json5
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import AliasChoices, BaseModel, Field

from switchboard.core import jsonio
from switchboard.core.errors import Invalid
from switchboard.core.jsonio import JsonObject
from switchboard.core.shapes import validated

MAX_CHARACTERS = 20_000
MAX_SERVERS = 20
SHAPE = gettext_noop(
    'Paste a URL that starts with https://, or JSON such as {"mcpServers": {"NAME": {"command": …}}}.'
)
ADDRESS_KEYS = ("url", "serverUrl", "httpUrl", "command")
LAUNCHERS = {"npx", "uvx", "node", "python", "python3", "docker", "podman", "uv", "bunx", "run"}
UNFILLED = re.compile(r"\$\{(?:input|env):[^}]*\}|\$\{workspaceFolder\}")
SECRET_OPTION = re.compile(r"(?i)[\w-]*(key|token|secret|password|header|auth)[\w-]*")
URL_WITH_SECRET = re.compile(r"://[^/\s]*@|://\S*\?\S*=")
PATH_TOKEN = re.compile(r"(?<=/)(?=[^/]*\d)[^/]{24,}")


class PastedOAuth(BaseModel):
    issuer: str | None = None
    client_id: str | None = Field(None, validation_alias=AliasChoices("clientId", "client_id"))
    client_secret: str | None = Field(None, validation_alias=AliasChoices("clientSecret", "client_secret"))
    scopes: list[str] | None = None


class PastedServer(BaseModel):
    """Other clients' own keys, such as `type` and `autoApprove`, are ignored."""

    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    command: str | list[str] = ""
    args: list[str | int | float] = []
    env: dict[str, str | int | float | bool | None] | None = None
    headers: dict[str, str | int] | None = None
    cwd: str | None = None
    oauth: PastedOAuth | bool = False
    disabled: bool = False


@dataclass
class Draft:
    """A manifest's fields, and the secrets that were taken out of them."""

    name: str
    fields: JsonObject = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)

    def keep(self, label: str, value: object) -> str:
        """Return the name of the setting that now holds it."""
        text = jsonio.dumps(value) if isinstance(value, bool) else str(value).strip()
        if found := UNFILLED.search(text):
            raise Invalid(_("{label}: Replace {name} with its value.").format(label=label, name=found[0]))
        name = re.sub(r"\W+", "_", label.lower(), flags=re.ASCII)[:90]
        name += "_" * sum(each.rstrip("_") == name for each in self.values)
        self.fields.setdefault("settings", {})[name] = {
            "type": "secret",
            "scope": "admin",
            "label": label[:100],
        }
        self.values[name] = text
        return name

    def hide(self, label: str, value: str) -> str:
        return f"${{{self.keep(label, value)}}}"


def entries_in(text: str) -> dict[str, Any]:
    """By name, which is empty where none was given."""
    text = re.sub(r"^```\w*|```$", "", text.strip().removeprefix("\ufeff")).strip()
    if len(text) > MAX_CHARACTERS:
        raise Invalid(
            _("This is longer than {limit:,} characters. Paste only the servers.").format(
                limit=MAX_CHARACTERS
            )
        )
    if re.fullmatch(r"""(?i)["'<]?https?://\S+""", text):
        return {"": {"url": text.strip("\"'<>")}}
    found = _parse(text)
    for key in ("mcp", "mcpServers", "servers", "context_servers"):
        if isinstance(found.get(key), dict) and not _is_entry(found[key]):
            found = found[key]
    entries = {str(found.get("name", "")): found} if _is_entry(found) else found
    if not any(map(_is_entry, entries.values())):
        raise Invalid(
            _('There is no server with a "url" or a "command" in this. {hint}').format(hint=_(SHAPE))
        )
    if len(entries) > MAX_SERVERS:
        raise Invalid(_("Add at most {limit} servers at a time.").format(limit=MAX_SERVERS))
    return entries


def _is_entry(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(key), str | list) for key in ADDRESS_KEYS)


def _parse(text: str) -> JsonObject:
    if not text.startswith(("{", '"', "/")):
        hint = _("It has curly quotes, where JSON needs straight ones.") if "“" in text else _(SHAPE)
        raise Invalid(_("This is neither a URL nor JSON. {hint}").format(hint=hint))
    try:
        # Editors' settings have comments and trailing commas, and people copy from the middle of them.
        found = json5.loads(f"{{{text}\n}}" if text.startswith('"') else text)
    except (ValueError, RecursionError) as error:
        hint = " " + _("It has curly quotes, where JSON needs straight ones.") if "“" in text else ""
        raise Invalid(
            _("This is not valid JSON: {error}.{hint}").format(
                error=str(error).replace("<string>:", "line "), hint=hint
            )
        ) from None
    cleaned: JsonObject = jsonio.clean(found) if isinstance(found, dict) else {}
    return cleaned


def draft_of(name: str, entry: Any) -> Draft:
    if not _is_entry(entry):
        raise Invalid(_('It needs a "url" or a "command".'))
    server, draft = validated(PastedServer, entry), Draft(name.strip())
    if bool(server.url) == bool(server.command):
        raise Invalid(_('Give either a "url" or a "command".'))
    (_read_url if server.url else _read_command)(draft, server)
    if found := UNFILLED.search(draft.fields["entry"]):
        raise Invalid(_("Replace {name} with its value.").format(name=found[0]))
    slug = slugify(re.sub(r"[./@_]", "-", draft.name))[:100].strip("-")
    if not slug:
        raise Invalid(_("Give it a name with Latin letters or digits in it."))
    draft.fields |= {"id": slug, "name": draft.name[:100], "enabled": not server.disabled}
    draft.fields |= {"version": "1.0.0", "tier": "sidecar", "protocol": "mcp"}
    return draft


def _read_url(draft: Draft, server: PastedServer) -> None:
    try:
        url = urlsplit(server.url.strip())
    except ValueError as error:
        raise Invalid(f"url: {error}.") from None
    if url.scheme not in ("http", "https") or not url.hostname:
        raise Invalid(_("url: It must start with https:// or http://."))
    if "@" in url.netloc:
        raise Invalid(_('url: Give the user name and password in "headers", as Authorization.'))
    # Every user can read a manifest, and some services put their key in the URL.
    path = PATH_TOKEN.sub(lambda found: draft.hide("URL key", found[0]), url.path)
    query = f"?{draft.hide('URL query', url.query)}" if url.query else ""
    headers = {name: draft.keep(f"Header {name}", value) for name, value in (server.headers or {}).items()}
    draft.fields |= {"entry": f"{url.scheme}://{url.netloc}{path}{query}", "mcp": {"headers": headers}}
    if server.oauth:
        oauth = {} if server.oauth is True else server.oauth.model_dump(exclude_none=True)
        if "client_secret" in oauth:
            oauth["client_secret"] = draft.keep("OAuth client secret", oauth["client_secret"])
        draft.fields["mcp"]["oauth"] = oauth
    draft.name = draft.name or url.netloc.removeprefix("www.").removeprefix("mcp.")


def _read_command(draft: Draft, server: PastedServer) -> None:
    words = [*_words_of(server.command), *map(str, server.args)]
    if [word.lower() for word in words[:2]] == ["cmd", "/c"]:
        words = words[2:]
    if not words or not (shutil.which(words[0]) or server.cwd):
        raise Invalid(_("There is no program {names} on the server's PATH.").format(names="".join(words[:1])))
    shown = [words[0], *(_shown(draft, word, before) for before, word in pairwise(words))]
    given = {name: value for name, value in (server.env or {}).items() if value is not None}
    env = {name: draft.keep(f"Variable {name}", value) for name, value in given.items()}
    draft.fields |= {"entry": shlex.join(shown), "mcp": {"env": env, "cwd": server.cwd}}
    names = [PurePath(word).name for word in shown if re.fullmatch(r"[\w@/][\w@/.:-]*", word)]
    draft.name = draft.name or next((each.partition("@")[0] for each in names if each not in LAUNCHERS), "")


def _words_of(command: str | list[str]) -> list[str]:
    if isinstance(command, list):
        return command
    try:
        return [command] if shutil.which(command) else shlex.split(command)
    except ValueError as error:
        raise Invalid(f"command: {error}.") from None


def _shown(draft: Draft, word: str, before: str) -> str:
    """Every user can read a manifest, so an argument that looks like a secret becomes a setting."""
    option, _separator, value = word.partition("=")
    if value and SECRET_OPTION.fullmatch(option):
        return f"{option}=" + draft.hide(f"Argument {option.lstrip('-')}", value)
    if before.startswith("-") and SECRET_OPTION.fullmatch(before) and not word.startswith("-"):
        return draft.hide(f"Argument {before.lstrip('-')}", word)
    return draft.hide("Argument URL", word) if URL_WITH_SECRET.search(word) else word
