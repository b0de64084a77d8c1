"""Addresses and keys as people paste them."""

import re
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit

from django.utils.translation import gettext as _

from chat.providers.presets import Preset
from switchboard.core.errors import Invalid

# Whitespace, quotes, and the invisible marks that come along from a web page.
WRAPPING = " \t\r\n\"'`<>“”‘’\u00a0\u200b\u200e\u200f\u2060\ufeff"
ROUTE = re.compile(r"/(chat/completions|completions|responses|messages|models|api/(chat|generate|tags))$")
AZURE_DEPLOYMENT = re.compile(r"/openai/deployments/([^/?#]+)")
MAX_KEY_CHARACTERS = 8192


def key_in(text: str) -> str:
    """Also takes a whole header, or a line of a .env file."""
    lead = r"(export\s+)?[A-Z][A-Z0-9_]*(KEY|TOKEN)\s*=|(?i:(authorization:\s*)?bearer\s)"
    key = re.sub(f"^({lead})", "", text.strip(WRAPPING)).strip(WRAPPING)
    if len(key) > MAX_KEY_CHARACTERS or not re.fullmatch(r"[!-~]*", key):
        raise Invalid(
            _("The API key has a space, a line break or a character that no key has. Copy it again.")
        )
    return key


def url_in(text: str) -> str:
    """With a scheme, and without a query, a trailing slash or the name of a route."""
    text = text.strip(WRAPPING)
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        host = ""
    if not re.fullmatch(r"[\w.:-]+", host) or parts.scheme not in ("", "http", "https") or " " in text:
        raise Invalid(_("The base URL must be a web address, such as http://localhost:11434/v1."))
    if "@" in parts.netloc:
        raise Invalid(_("The base URL must not hold a user name or password. Put the key in its own field."))
    scheme = parts.scheme or ("http" if port != 443 and _is_nearby(host) else "https")
    path = ROUTE.sub("", re.sub("/+", "/", parts.path).rstrip("/"))
    return f"{scheme}://{parts.netloc.lower()}{path}"


def bases_for(url: str, preset: Preset) -> list[str]:
    """Where the API may be, likeliest first. All are on the host that was given."""
    parts = urlsplit(url)
    origin = f"{parts.scheme}://{parts.netloc}"
    if preset.kind in ("anthropic", "claude-code"):
        return [url.removesuffix("/v1")]
    if preset.kind == "commandcode":
        return [url.removesuffix("/v1").removesuffix("/provider")]
    if preset.id == "azure":
        return [f"{origin}{parts.path.partition('/openai')[0]}/openai/v1"]
    usual = origin + (urlsplit(preset.base_url).path or "/v1")
    if not parts.path or usual.startswith(url):
        return list(dict.fromkeys([usual, url]))
    return [url] if url.endswith("/v1") else [url, f"{url}/v1"]


def deployments_in(text: str) -> list[str]:
    return [unquote(name) for name in AZURE_DEPLOYMENT.findall(text.strip(WRAPPING))]


def _is_nearby(host: str) -> bool:
    """Only here is plain HTTP assumed: elsewhere it would show the key to the network."""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".localhost", ".internal", ".lan", ".home.arpa"))
