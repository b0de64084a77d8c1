"""What a sidecar's `entry` names: a URL, a command or a container image."""

import re
import shlex
from dataclasses import dataclass
from functools import lru_cache

from yarl import URL

# [registry[:port]/]name[:tag][@digest]. An engine would take a leading dash for an option.
IMAGE = re.compile(
    r"(?:[A-Za-z0-9][A-Za-z0-9.-]*(?::\d+)?/)?[a-z0-9][a-z0-9._/-]*(?::\w[\w.-]*)?(?:@sha256:[0-9a-f]{64})?",
    re.ASCII,
)


@dataclass(frozen=True, slots=True)
class Url:
    url: URL


@dataclass(frozen=True, slots=True)
class Command:
    words: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Image:
    name: str


@lru_cache(256)
def read_entry(entry: str, *, may_be_image: bool = True) -> Url | Command | Image:
    """A command has a space, or starts with ./ or /, and no image does either. Raise ValueError."""
    entry = entry.strip()
    if not entry.isprintable():
        raise ValueError("must be one line of printable text")
    if re.match(r"\w+://", entry):
        url = URL(entry)
        if url.scheme not in ("http", "https") or not url.host or " " in entry:
            raise ValueError("must start with https:// or http:// if it is a URL, and have no space")
        if url.user or url.password:
            raise ValueError("must hold no user name or password, since users can read the manifest")
        return Url(url)
    if " " in entry or entry.startswith(("./", "/")) or not may_be_image:
        return Command(tuple(shlex.split(entry)))
    if not IMAGE.fullmatch(entry):
        raise ValueError("must be a URL, an image such as acme/tool:1.2, or a command such as python main.py")
    return Image(entry)
