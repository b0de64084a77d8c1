"""The server, as one user's token reaches it. Nothing that a model passes can name another user."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import aiohttp

RECORDS = "/api/v1/extensions/knowledge/records"

_session: aiohttp.ClientSession


class Failure(Exception):
    """Its text is for the user."""


class Missing(Failure):
    pass


async def open_session(_: object) -> AsyncIterator[None]:
    global _session
    async with aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as _session:
        yield


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    revision: str
    name: str
    collection: str


@dataclass(frozen=True, slots=True)
class Catalog:
    # Names, by id.
    collections: dict[str, str]
    documents: dict[str, Document]


@dataclass(frozen=True, slots=True)
class Server:
    url: str
    token: str

    async def catalog(self) -> Catalog:
        collections, documents = {}, []
        for record in (await self._ask("GET", RECORDS))["results"]:
            match record["key"].split(":"), record["summary"]:
                case ["collection", id], {"name": str(name)}:
                    collections[id] = name
                case ["document", id], {"name": str(name), "collection": str(collection)}:
                    documents.append(Document(id, record["revision"], name, collection))
        return Catalog(collections, {each.id: each for each in documents if each.collection in collections})

    async def text_of(self, document: Document) -> str:
        return str((await self._ask("GET", f"{RECORDS}/document:{document.id}"))["value"])

    async def embed(self, model: str, texts: list[str]) -> list[str]:
        """Each is 32-bit floats, in base64."""
        body = {"model": model, "input": texts, "encoding_format": "base64"}
        return [each["embedding"] for each in (await self._ask("POST", "/v1/embeddings", body))["data"]]

    async def _ask(self, method: str, path: str, body: object = None) -> Any:
        headers = {"Authorization": f"Bearer {self.token}"}
        try:
            async with _session.request(method, self.url + path, json=body, headers=headers) as response:
                answer = await response.json()
        except aiohttp.ClientError, TimeoutError:
            raise Failure("The server did not answer.") from None
        if not response.ok:
            raise (Missing if response.status == 404 else Failure)(answer["error"]["message"])
        return answer
