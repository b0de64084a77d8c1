"""Every adapter, with a strict local server. One entry in WIRES puts a kind through all the scenarios."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tests.support.model import ScriptedModel


@dataclass(frozen=True)
class Wire:
    # What an admin enters, besides the name, the address and the key.
    form: dict
    # Makes the server: a ScriptedModel, or a subclass with the vendor's routes.
    server: Callable = ScriptedModel
    # The server's attribute that holds the address.
    address: str = "url"
    # What the server lists. The first is asked.
    models: list = field(default_factory=lambda: ["scripted"])
    # The field of a request that turns prompt caching on, if the vendor has one.
    caching: str | None = None
    # False where the adapter refuses a request that sets these.
    takes_stop: bool = True
    takes_limit: bool = True


WIRES = {
    "openai": Wire({"preset": "openai"}, caching="prompt_cache_key"),
    "anthropic": Wire({"preset": "anthropic"}, caching="cache_control"),
    "responses": Wire({"kind": "responses"}, caching="prompt_cache_key", takes_stop=False),
}
