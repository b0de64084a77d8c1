"""The tools."""

import asyncio
from collections import defaultdict
from collections.abc import Collection
from functools import cache
from typing import Any

from callback import Catalog, Failure, Server
from embedders import Unavailable, embedder_for
from indexing import Library
from store import Entry, Scores

CANDIDATES = 50
MEANING_WEIGHT = 0.6
# A code or a name means nothing to a model, so the best match by keywords comes no lower than this.
KEYWORD_PLACE = 3
# Each tool's `timeout`, which is also how long its token lets the indexing go on.
SEARCH_SECONDS, STATUS_SECONDS = 120, 3600
# How long each waits for indexing that is under way.
SEARCH_PATIENCE, STATUS_PATIENCE = 5, 1
MOST_LISTED = 1000

library_of = cache(Library)


async def index_status(call: dict[str, Any]) -> object:
    library = library_of(call["user"]["id"])
    catalog = await library.refresh(call, STATUS_SECONDS)
    await library.settle(STATUS_PATIENCE)
    # Read first: the page stops asking once this is false, so the rest must be final by then.
    is_working = library.is_working
    try:
        await embedder_for(call["settings"], patience=0)
        state, why = "ready", None
    except Unavailable as unavailable:
        state, why = unavailable.state, str(unavailable)
    entries = await asyncio.to_thread(library.store.entries)
    shares = {id: _share_done(entries.get(id), state in ("ready", "loading")) for id in catalog.documents}
    unfinished = sorted(((share, id) for id, share in shares.items() if share < 1), reverse=True)
    return {
        "meaning": {"state": state, "why": why},
        "is_working": is_working or state == "loading",
        "problem": None if is_working else library.problem,
        "unfinished_count": len(unfinished),
        "unfinished": {id: round(share, 2) for share, id in unfinished[:MOST_LISTED]},
    }


def _share_done(entry: Entry | None, needs_vectors: bool) -> float:
    if not entry:
        return 0
    return entry.embedded / entry.passages if needs_vectors and entry.passages else 1


async def search_knowledge(call: dict[str, Any]) -> object:
    args, library = call["args"], library_of(call["user"]["id"])
    catalog = await library.refresh(call, SEARCH_SECONDS)
    if not (wanted := _documents_in(catalog, args.get("collection", ""))):
        return {"passages": [], "note": "There are no documents to search. They are added in Knowledge."}
    await library.settle(SEARCH_PATIENCE)
    entries = await asyncio.to_thread(library.store.entries)
    numbers = [entries[id].number for id in wanted if id in entries]
    by_words = await asyncio.to_thread(library.store.matching, args["query"], numbers, CANDIDATES)
    notes = []
    try:
        by_meaning = await _nearest(library, call, numbers)
    except Failure as failure:
        by_meaning = {}
        notes.append(f"Searched by keywords alone, so other wordings may find more. {failure}")
    if behind := sum(_share_done(entries.get(id), not notes) < 1 for id in wanted):
        notes.append(f"Not fully indexed yet: {behind} of {len(wanted)} documents. {library.problem or ''}")
    best = fused(by_words, by_meaning)[: int(args.get("limit", 6))]
    passages = [
        {
            "cite": f"[DOC:{each.document}:{each.start}-{each.stop}]",
            "document": catalog.documents[each.document].name,
            "collection": catalog.collections[catalog.documents[each.document].collection],
            "text": each.text,
        }
        for each in await asyncio.to_thread(library.store.passages, best)
    ]
    return {"passages": passages, **({"note": " ".join(notes).strip()} if notes else {})}


def _documents_in(catalog: Catalog, name: str) -> list[str]:
    wanted = name.strip().casefold()
    chosen = {id for id, each in catalog.collections.items() if wanted in ("", each.casefold())}
    if catalog.collections and not chosen:
        names = ", ".join(sorted(catalog.collections.values()))
        raise Failure(f"There is no collection named {name}. The collections are: {names}.")
    return [id for id, document in catalog.documents.items() if document.collection in chosen]


async def _nearest(library: Library, call: dict[str, Any], numbers: Collection[int]) -> Scores:
    embedder, query = await embedder_for(call["settings"], patience=0), call["args"]["query"]
    from vectors import Matrix

    if not embedder.can_read(query):
        raise Failure("The embedding model does not read this language.")
    matrix = library.matrix = await asyncio.to_thread(Matrix.of, library.store, library.matrix)
    if matrix.model != embedder.name or not len(matrix.ids):
        raise Failure(library.problem or "The documents have no vectors yet.")
    (vector,) = await embedder.embed(Server(call["server"], call["token"]), [query])
    if len(vector) != matrix.rows.shape[1]:
        await asyncio.to_thread(library.store.drop_vectors)
        raise Failure("The embedding model has changed, so the documents will be indexed again.")
    return await asyncio.to_thread(matrix.nearest, vector, numbers, CANDIDATES)


def fused(by_words: Scores, by_meaning: Scores) -> list[int]:
    """Best first. Scores, unlike ranks, tell a clear winner from the best of many poor matches."""
    totals: dict[int, float] = defaultdict(float)
    # Zero is no match by keywords, but a cosine has no such floor.
    for scores, floor, weight in (
        (by_words, 0.0, 1 - MEANING_WEIGHT),
        (by_meaning, min(by_meaning.values(), default=0), MEANING_WEIGHT),
    ):
        span = max(scores.values(), default=0) - floor or 1
        for id, score in scores.items():
            totals[id] += weight * (score - floor) / span
    ranked = sorted(totals, key=lambda id: -totals[id])
    if by_words:
        place = ranked.index(max(by_words, key=lambda id: by_words[id]))
        ranked.insert(min(place, KEYWORD_PLACE - 1), ranked.pop(place))
    return ranked
