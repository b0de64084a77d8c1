"""The tools read_page and page_text."""

import asyncio
import json
import re
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE
from typing import Any

from fetching import Failure, Reply, fetch
from yarl import URL

Json = dict[str, Any]

MAX_REDIRECTS = 5
FETCH_SECONDS, EXTRACT_SECONDS = 20, 30
PART_CHARACTERS = 20_000
# Even when all of it is escaped, this fits in a tool's result.
EXCERPT_CHARACTERS = 45_000
HTML = ("text/html", "application/xhtml+xml")

_extractors = asyncio.Semaphore(4)


async def read_page(call: Json) -> Json:
    url, title, text = await _read(call, "markdown")
    part = _part_of(text, int(call["args"].get("start", 0)))
    return {"result": f"{title}\n{url}\n\n{part}".lstrip(), "sources": [{"title": title, "url": str(url)}]}


async def page_text(call: Json) -> Json:
    """For other extensions, which quote from it: plain text, and of a long page what bears on `about`."""
    url, title, text = await _read(call, "txt")
    about, start = call["args"].get("about"), int(call["args"].get("start", 0))
    part = _excerpt_of(text, about) if about else _part_of(text, start)
    return {"result": {"url": str(url), "title": title[:300], "text": part}}


def _excerpt_of(text: str, about: str) -> str:
    """The paragraphs with most of its words, in their own order."""
    if len(text) <= EXCERPT_CHARACTERS:
        return text
    wanted = set(re.findall(r"\w+", about.casefold()))
    pieces = re.split(r"\n\s*\n", text)
    if max(map(len, pieces)) > EXCERPT_CHARACTERS // 4:
        pieces = re.split(r"(?<=[.!?。])\s+", text)
    shared = [len(wanted.intersection(re.findall(r"\w+", piece.casefold()))) for piece in pieces]
    room, chosen = EXCERPT_CHARACTERS, []
    for index in sorted(range(len(pieces)), key=lambda index: -shared[index]):
        if len(pieces[index]) + 2 <= room:
            room -= len(pieces[index]) + 2
            chosen.append(index)
    return "\n\n".join(pieces[index] for index in sorted(chosen))


async def _read(call: Json, form: str) -> tuple[URL, str, str]:
    trusted = _origins_in(call["settings"]["private_origins"] or "")
    try:
        async with asyncio.timeout(FETCH_SECONDS):
            url, reply = await _follow(call["args"]["url"].strip(), trusted)
    except TimeoutError:
        raise Failure(f"The page did not arrive within {FETCH_SECONDS} s.") from None
    title, text = await _text_of(reply, form)
    if not text.strip():
        raise Failure("The page has no text that can be read. It may need JavaScript.")
    return url, title, text


def _origin_of(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.raw_host, url.port


def _origins_in(setting: str) -> set[object]:
    """One without a scheme stands for both."""
    origins: set[object] = set()
    for word in setting.replace(",", " ").split():
        for address in [word] if "://" in word else [f"http://{word}", f"https://{word}"]:
            with suppress(ValueError):
                origins.add(_origin_of(URL(address)))
    return origins


async def _follow(address: str, trusted: set[object]) -> tuple[URL, Reply]:
    url = URL()
    for _ in range(MAX_REDIRECTS + 1):
        try:
            url = url.join(URL(address))
        except ValueError:
            raise Failure(f"{address[:200]} is not a URL.") from None
        if url.scheme not in ("http", "https") or not url.raw_host:
            raise Failure("Only addresses that start with https:// or http:// can be read.")
        reply = await fetch("GET", url, may_be_private=_origin_of(url) in trusted)
        if reply.status in (301, 302, 303, 307, 308) and reply.location:
            address = reply.location
        elif reply.status >= 300:
            raise Failure(f"{url.host} answered with status {reply.status}.")
        else:
            return url, reply
    raise Failure(f"The page redirects more than {MAX_REDIRECTS} times.")


async def _text_of(reply: Reply, form: str) -> tuple[str, str]:
    kind, body = reply.content_type, reply.body
    if kind not in HTML and not kind.startswith("text/") and not kind.endswith(("json", "xml")):
        raise Failure(f"This is a file of the type {kind}, and only pages and text can be read.")
    text = None
    with suppress(LookupError):
        text = body.decode(reply.charset or "", "replace")
    if kind not in HTML:
        return "", text or body.decode("utf-8-sig", "replace")
    if not find_spec("trafilatura"):
        message = "An admin must install the Python package trafilatura before pages can be read."
        raise Failure(message, concerns_admin=True)
    try:
        async with asyncio.timeout(EXTRACT_SECONDS), _extractors:
            return await _extract(text.encode(errors="replace") if text else body, form)
    except TimeoutError:
        raise Failure(f"The page could not be turned into text within {EXTRACT_SECONDS} s.") from None


async def _extract(page: bytes, form: str) -> tuple[str, str]:
    """In a process of its own, because a page can be built to take for ever, and a thread cannot be ended."""
    script = Path(__file__).with_name("extract.py")
    extractor = await asyncio.create_subprocess_exec(sys.executable, script, form, stdin=PIPE, stdout=PIPE)
    try:
        output, _ = await extractor.communicate(page)
    finally:
        with suppress(ProcessLookupError):
            extractor.kill()
    if extractor.returncode:
        raise Failure("The page could not be turned into text.")
    title, text = json.loads(output)
    return title, text


def _part_of(text: str, start: int) -> str:
    if start >= len(text):
        raise Failure(f"The page has only {len(text):,} characters.")
    end = start + PART_CHARACTERS
    more = f"\n\n[{len(text) - end:,} more characters. To read on, call again with start={end}.]"
    return text[start:end] + (more if end < len(text) else "")
