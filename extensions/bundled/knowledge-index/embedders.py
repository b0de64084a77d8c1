"""Where vectors come from, as the admin has set it."""

import asyncio
import base64
import os
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from callback import Failure, Server

if TYPE_CHECKING:
    from local_model import LocalModel
    from vectors import Floats

EXTRA = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
RETRY_SECONDS = 30


class Unavailable(Failure):
    """There is no search by meaning. `state` is off, loading, no_extra or no_model."""

    def __init__(self, state: str, why: str) -> None:
        super().__init__(why)
        self.state = state


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Vectors can be compared only if this is the same."""

    def can_read(self, text: str) -> bool: ...

    async def embed(self, server: Server, texts: list[str]) -> Floats: ...


@dataclass(frozen=True, slots=True)
class Provided:
    model: str

    @property
    def name(self) -> str:
        return f"provider {self.model}"

    def can_read(self, text: str) -> bool:
        return True

    async def embed(self, server: Server, texts: list[str]) -> Floats:
        import numpy as np

        answers = await server.embed(self.model, texts)
        try:
            return np.asarray_chkfinite([np.frombuffer(base64.b64decode(each), "<f4") for each in answers])
        except ValueError:
            raise Failure(f"What {self.model} answered is not a set of vectors.") from None


class Local:
    def __init__(self, model: LocalModel) -> None:
        self._model, self.name = model, model.name
        self._turn = asyncio.Lock()

    def can_read(self, text: str) -> bool:
        return self._model.can_read(text)

    async def embed(self, server: Server, texts: list[str]) -> Floats:
        if len(texts) == 1:
            return await asyncio.to_thread(self._model.embed, texts)
        # Users' documents take turns, and leave the other threads to questions.
        async with self._turn:
            return await asyncio.to_thread(self._model.embed, texts)


class Loading:
    def __init__(self, name: str, hub_url: str) -> None:
        self.source = (name, hub_url)
        self.retry_at = float("inf")
        self.outcome = asyncio.create_task(asyncio.to_thread(self._load, name, hub_url))

    def _load(self, name: str, hub_url: str) -> Local | str:
        try:
            from local_model import LocalModel, folder_of

            downloads = Path(os.environ["SWITCHBOARD_CACHE_DIR"]) / "models"
            return Local(LocalModel(folder_of(name, hub_url, downloads)))
        except Exception as error:  # noqa: BLE001 (the tokenizer and the runtime raise nothing narrower)
            self.retry_at = time.monotonic() + RETRY_SECONDS
            return f"The model {name} could not be loaded. {' '.join(str(error).split())[:300]}"


_loading: Loading | None = None


async def embedder_for(settings: dict[str, Any], patience: float) -> Embedder:
    global _loading
    if settings["embeddings"] == "off":
        raise Unavailable("off", "An admin has switched off search by meaning.")
    if not all(map(find_spec, EXTRA)):
        raise Unavailable("no_extra", "The server lacks its knowledge extra.")
    is_local = settings["embeddings"] == "local"
    if not (name := (settings["local_model" if is_local else "provider_model"] or "").strip()):
        raise Unavailable("no_model", "No embedding model has been named.")
    if not is_local:
        return Provided(name)
    source = (name, (settings["hub_url"] or "").strip().rstrip("/"))
    if not _loading or _loading.source != source or _loading.retry_at < time.monotonic():
        _loading = Loading(*source)
    await asyncio.wait([outcome := _loading.outcome], timeout=patience)
    if not outcome.done():
        raise Unavailable("loading", "The embedding model is still loading.")
    if isinstance(loaded := outcome.result(), str):
        raise Unavailable("no_model", loaded)
    return loaded
