"""The tool web_search, through the service that the admin chose."""

import asyncio
import html
import json
from typing import Any

from fetching import Failure, fetch
from yarl import URL

Json = dict[str, Any]

DEFAULT_COUNT = 5
MAX_EXCERPT_CHARACTERS = 1500
SECONDS = 20
BRAVE_MAX_WORDS = 50


async def web_search(call: Json) -> Json:
    service, count = call["settings"]["service"], int(call["args"].get("count", DEFAULT_COUNT))
    if not (query := " ".join(call["args"]["query"].split())):
        raise Failure("The query is empty.")
    settings = call["settings"] | call["secrets"] | {"server": call["server"], "token": call["token"]}
    try:
        async with asyncio.timeout(SECONDS):
            hits = await SERVICES[service](settings, query, count)
        found = [hit for hit in hits if hit["url"].startswith(("http://", "https://"))][:count]
    except TimeoutError:
        raise Failure(f"{service} did not answer within {SECONDS} s.", concerns_admin=True) from None
    except Failure as failure:
        raise Failure(str(failure), concerns_admin=True) from None
    except ValueError, KeyError, TypeError, AttributeError:
        raise Failure(f"The answer is not in {service}'s format.", concerns_admin=True) from None
    listing = [f"[{n}] {hit['title']}\n{hit['url']}\n{hit['excerpt']}" for n, hit in enumerate(found, 1)]
    return {
        "result": "\n\n".join(listing) or "Nothing was found.",
        "sources": [{"title": hit["title"], "url": hit["url"]} for hit in found],
    }


async def _searxng(settings: Json, query: str, count: int) -> list[Json]:
    base = _required(settings, "searxng_url", "SearXNG address").removesuffix("/search")
    # Words that start so are commands to SearXNG, such as !!g, which redirects to another site.
    words = " ".join(word.lstrip("!?:<") for word in query.split())
    answer = await _ask("SearXNG", "GET", f"{base}/search", params={"q": words, "format": "json"})
    if not answer["results"] and (failed := answer.get("unresponsive_engines")):
        causes = "; ".join(": ".join(engine) for engine in failed)
        raise Failure(f"SearXNG found nothing, and these of its engines failed: {causes}.")
    return [_hit(each.get("url"), each.get("title"), each.get("content")) for each in answer["results"]]


async def _brave(settings: Json, query: str, count: int) -> list[Json]:
    headers = {
        "X-Subscription-Token": _required(settings, "brave_key", "Brave API key"),
        "Accept": "application/json",
    }
    params = {"q": " ".join(query.split()[:BRAVE_MAX_WORDS]), "count": count, "text_decorations": "false"}
    url = f"{_required(settings, 'brave_url', 'Brave address')}/res/v1/web/search"
    # There is no "web" when nothing was found.
    web = (await _ask("Brave", "GET", url, params=params, headers=headers)).get("web") or {"results": []}
    return [
        _hit(each["url"], html.unescape(each["title"]), html.unescape(each.get("description") or ""))
        for each in web["results"]
    ]


async def _tavily(settings: Json, query: str, count: int) -> list[Json]:
    headers = {"Authorization": f"Bearer {_required(settings, 'tavily_key', 'Tavily API key')}"}
    url = f"{_required(settings, 'tavily_url', 'Tavily address')}/search"
    answer = await _ask("Tavily", "POST", url, json={"query": query, "max_results": count}, headers=headers)
    return [_hit(each["url"], each.get("title"), each.get("content")) for each in answer["results"]]


async def _command_code(settings: Json, query: str, count: int) -> list[Json]:
    """The server searches, with its provider's keys, so that none of them comes here."""
    url, headers = (
        f"{settings['server']}/api/v1/web-searches",
        {"Authorization": f"Bearer {settings['token']}"},
    )
    answer = await _ask("Command Code", "POST", url, json={"query": query, "count": count}, headers=headers)
    return [_hit(each["url"], each["title"], each["snippet"]) for each in answer["results"]]


SERVICES = {"SearXNG": _searxng, "Brave": _brave, "Tavily": _tavily, "Command Code": _command_code}


def _required(settings: Json, name: str, label: str) -> str:
    if not (value := (settings[name] or "").strip()):
        raise Failure(f"An admin must fill in the setting “{label}” of web-search.")
    return value.rstrip("/") if name.endswith("_url") else value


async def _ask(service: str, method: str, url: str, **options: Any) -> Any:
    # An admin entered the address.
    reply = await fetch(method, URL(url), may_be_private=True, **options)
    if (service, reply.status) == ("SearXNG", 403):
        raise Failure("SearXNG refused. Its settings.yml must list json under search.formats.")
    if reply.status != 200:
        reason = reply.body[:500].decode(errors="replace") if "json" in reply.content_type else ""
        raise Failure(f"{service} answered with status {reply.status}. {reason}".strip())
    return json.loads(reply.body)


def _hit(url: str | None, title: str | None, excerpt: str | None) -> Json:
    return {
        "url": url or "",
        "title": " ".join((title or url or "").split()),
        "excerpt": " ".join((excerpt or "").split())[:MAX_EXCERPT_CHARACTERS],
    }
