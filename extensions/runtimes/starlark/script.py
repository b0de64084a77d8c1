"""A Starlark extension's source, and the functions that its manifest promises."""

import re
from dataclasses import dataclass
from typing import Self

from extensions.manifest import Manifest


@dataclass(frozen=True, slots=True)
class Script:
    path: str
    source: str
    functions: tuple[str, ...]

    @classmethod
    def of(cls, manifest: Manifest, content: bytes) -> Self:
        source = content.decode("utf-8-sig").replace("\r\n", "\n")
        return cls(manifest.entry, source, tuple(function for _, function in promised(manifest)))


def tool_function(name: str) -> str:
    return re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)


def hook_function(pattern: str) -> str:
    return tool_function(f"on_{'event' if pattern == '*' else pattern.removesuffix('.*')}")


def promised(manifest: Manifest) -> list[tuple[str, str]]:
    """Each tool and hook in words, with the name of its function."""
    return [
        *((f"The tool {tool.name}", tool_function(tool.name)) for tool in manifest.tools),
        *((f"The hook on {pattern}", hook_function(pattern)) for pattern in manifest.hooks),
    ]
