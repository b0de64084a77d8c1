"""Every adapter, with a strict local server. One entry in WIRES puts a kind through all the scenarios."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tests.support.claude_code import ForClaudeCode
from tests.support.commandcode import CommandCode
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
    # False where text that arrives together with a broken connection is lost before it reaches us.
    reads_to_the_end: bool = True


WIRES = {
    "openai": Wire({"preset": "openai"}, caching="prompt_cache_key"),
    "anthropic": Wire({"preset": "anthropic"}, caching="cache_control"),
    "responses": Wire({"kind": "responses"}, caching="prompt_cache_key", takes_stop=False),
    "commandcode": Wire(
        {"kind": "commandcode"}, CommandCode, "anthropic_url", ["deepseek/deepseek-v4.1-flash"]
    ),
    "commandcode-claude": Wire(
        {"kind": "commandcode"}, CommandCode, "anthropic_url", ["claude-sonnet-5"], "cache_control"
    ),
    "commandcode-private": Wire(
        {"kind": "commandcode", "options": {"private_route": True}},
        CommandCode,
        "anthropic_url",
        takes_stop=False,
    ),
    # The real program, with a home of its own for each run.
    "claude-code": Wire(
        {"kind": "claude-code"}, ForClaudeCode, caching="cache_control", reads_to_the_end=False
    ),
}
