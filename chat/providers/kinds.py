"""The provider kinds. Each is a module that fits `Adapter`, imported when it is first needed."""

import asyncio
from collections.abc import AsyncGenerator
from functools import cache
from importlib import import_module
from typing import Protocol, cast

from chat.providers.traits import Traits
from chat.providers.types import Batch, Prompt, Usage
from chat.providers.upstream import Listing, Model, Upstream
from switchboard.core.jsonio import JsonObject

LOOPBACK = "loopback"
# Those that an admin can add.
KINDS = {
    "openai": "OpenAI-compatible",
    "responses": "OpenAI Responses",
    "anthropic": "Anthropic Messages",
    "commandcode": "Command Code",
    "claude-code": "Claude Code",
}
# Those whose package has a module `traits`.
WITH_TRAITS = ("commandcode", "claude-code")


class Adapter(Protocol):
    def ask(self, model: Model, prompt: Prompt, usage: Usage) -> AsyncGenerator[Batch]:
        """Yield the answer up to `Finished`, and keep `usage` current. Closing it ends the request."""

    def relay(self, model: Model, body: JsonObject, usage: Usage) -> AsyncGenerator[Batch]:
        """The same, for a request in this kind's own format. Only kinds that have a door need it."""

    async def list_models(self, upstream: Upstream) -> list[Listing]: ...

    async def post(self, upstream: Upstream, body: JsonObject) -> Closable:
        """Send a request for an answer, as it is."""


class Closable(Protocol):
    def close(self) -> None: ...


_loaded: dict[str, Adapter] = {}


def load(kind: str) -> Adapter:
    """An SDK takes up to two seconds to import, so call this only off the event loop."""
    if kind not in _loaded:
        module = "chat.providers.loopback" if kind == LOOPBACK else f"{_package(kind)}.adapter"
        _loaded[kind] = cast(Adapter, import_module(module))
    return _loaded[kind]


async def adapter_for(kind: str) -> Adapter:
    return _loaded.get(kind) or await asyncio.to_thread(load, kind)


@cache
def traits_of(kind: str) -> Traits:
    return cast(Traits, import_module(f"{_package(kind)}.traits").TRAITS) if kind in WITH_TRAITS else Traits()


def _package(kind: str) -> str:
    return f"chat.providers.{kind.replace('-', '_')}"
