"""Offers tools to a model, says which calls need the user's approval, and runs them."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from switchboard.core import language
from switchboard.core.jsonio import clean_text
from tools.ledger import Grants
from tools.models import Outcome
from tools.names import names_for
from tools.protocol import Decision, Invocation, Output, Tool, ToolError, ToolSpec
from tools.rules import Rules

logger = logging.getLogger(__name__)

MAX_RESULT_CHARACTERS = 100_000


class Toolbox:
    """The tools that one user has for one turn."""

    def __init__(self, tools: Sequence[Tool], grants: Grants, rules: Rules) -> None:
        # Named before the rules apply, so that a new rule cannot give one tool's name to another mid-turn.
        named = zip(names_for([tool.declaration for tool in tools]), tools, strict=True)
        self._by_name = {name: tool for name, tool in named if not rules.forbids(tool.declaration)}
        self.rules = rules
        self._grants = grants
        self.specs = [
            ToolSpec(name, tool.declaration.description, tool.declaration.wire_parameters)
            for name, tool in self._by_name.items()
        ]

    def named(self, name: str) -> Tool:
        """The tool that the model knows by this name."""
        if tool := self._by_name.get(name):
            return tool
        known = f"The tools are: {', '.join(self._by_name)}." if self._by_name else "No tools are available."
        raise ToolError(f"There is no tool named {name}. {known}")

    def declared_as(self, extension: str | None, name: str | None) -> Tool | None:
        """Find a tool again after a pause, during which the names that a model sees may have changed."""
        for tool in self._by_name.values():
            if (tool.declaration.extension, tool.declaration.name) == (extension, name):
                return tool
        return None

    def standing_decision(self, tool: Tool) -> Decision | None:
        if self.rules.always_asks(tool.declaration):
            return None
        return self._grants.get((tool.declaration.release, tool.declaration.name))


@dataclass(frozen=True, slots=True)
class Result:
    output: Output
    outcome: Outcome
    duration_ms: int


async def run(tool: Tool, invocation: Invocation) -> Result:
    """However it goes, there is text for the model to read."""
    started, outcome = time.monotonic(), Outcome.ERROR
    limit = tool.declaration.timeout
    try:
        async with asyncio.timeout(limit):
            with language.in_english():
                output, outcome = await tool.run(invocation), Outcome.OK
    except TimeoutError:
        output = Output(f"The tool timed out after {limit:g} s. It may still have run.")
    except ToolError as error:
        output = Output(str(error))
    except Exception:
        logger.exception("Tool %s of %s failed", tool.declaration.name, tool.declaration.extension)
        output = Output("The server failed while running this tool. It may still have run.")
    output = replace(output, text=_cut(clean_text(output.text)))
    return Result(output, outcome, round((time.monotonic() - started) * 1000))


def _cut(text: str) -> str:
    if (excess := len(text) - MAX_RESULT_CHARACTERS) <= 0:
        return text
    return f"{text[:MAX_RESULT_CHARACTERS]}\n\n[Cut: {excess:,} more characters were left out.]"
