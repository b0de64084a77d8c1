"""Tool names that every provider accepts."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from tools.protocol import Declaration

LEGAL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def names_for(tools: Sequence[Declaration]) -> list[str]:
    """Each tool's own name where that is legal and unique, otherwise an alias that never changes."""
    aliases = [_alias(tool.extension, tool.name) for tool in tools]
    uses = Counter([tool.name for tool in tools] + aliases)
    return [
        tool.name if uses[tool.name] == 1 and LEGAL_NAME.fullmatch(tool.name) else alias
        for tool, alias in zip(tools, aliases, strict=True)
    ]


@lru_cache(4096)
def _alias(extension: str, name: str) -> str:
    digest = hashlib.sha256(f"{extension}\0{name}".encode()).hexdigest()[:12]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:51]}_{digest}"
