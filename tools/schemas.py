"""A tool's parameters: checked at install, reshaped for providers, and enforced on each call."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

from jsonschema import SchemaError
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from switchboard.core import jsonio, language
from switchboard.core.errors import InvalidJson
from switchboard.core.jsonio import JsonObject
from tools import checker
from tools.protocol import ToolError

# Of processor time.
SECONDS_HERE, SECONDS_ELSEWHERE = 0.01, 1

# Providers refuse these at the root of a schema.
COMBINERS = ("allOf", "anyOf", "oneOf")
NOT_AT_ROOT = {"$ref", "$schema", "not", "enum", "const", *COMBINERS}

_elsewhere = ThreadPoolExecutor(1, "schema-check")


def check_schema(schema: JsonObject) -> JsonObject:
    """Raise ValueError unless this can describe a tool's arguments."""
    if not isinstance(schema.get("$schema", ""), str):
        raise ValueError("$schema must be a string")
    try:
        checker.dialect_of(schema).check_schema(schema)
        object_root(schema)
    except SchemaError as error:
        raise ValueError(f"not a valid JSON Schema at {error.json_path}: {error.message}") from None
    except AttributeError, TypeError:
        raise ValueError("a $ref points at something that is not a schema") from None
    except Unresolvable as error:
        raise ValueError(f"$ref {error.ref} does not point into this schema") from None
    kinds = schema.get("type", "object")
    if "object" not in (kinds if isinstance(kinds, list) else [kinds]):
        raise ValueError('the root must have "type": "object", since arguments are named')
    return schema


def object_root(schema: JsonObject) -> JsonObject:
    """Fold `$ref` and the combiners at the root into one plain object, which may accept more."""
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    root = {key: value for key, value in schema.items() if key not in NOT_AT_ROOT}
    choices: dict[str, list[Any]] = {}
    required: list[str] = []
    followed: set[str] = set()
    branches: list[tuple[Any, bool]] = [(schema, True)]
    for branch, always_applies in branches:
        if not isinstance(branch, dict):
            continue
        for name, choice in branch.get("properties", {}).items():
            if choice not in choices.setdefault(name, []):
                choices[name].append(choice)
        if always_applies:
            required += branch.get("required", [])
        if (ref := branch.get("$ref")) and ref not in followed:
            followed.add(ref)
            branches.append((resolver.lookup(ref).contents, always_applies))
        for combiner in COMBINERS:
            branches += [
                (inner, always_applies and combiner == "allOf") for inner in branch.get(combiner, [])
            ]
    root["type"] = "object"
    root["properties"] = {
        name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in choices.items()
    }
    if required:
        root["required"] = list(dict.fromkeys(required))
    return root


def read_arguments(text: str) -> JsonObject:
    try:
        with language.in_english():
            return jsonio.parse_object(text.strip() or "{}")
    except InvalidJson as error:
        raise ToolError(f"The arguments could not be read. {error.message}") from None


async def check_arguments(schema: JsonObject, args: JsonObject) -> None:
    """A check that would hold the event loop starts again in another process."""
    if (objection := checker.objection_to(args, schema, SECONDS_HERE)) is None:
        objection = await asyncio.wrap_future(_elsewhere.submit(_check_in_a_process, schema, args))
    if objection is None:
        raise ToolError("Checking these arguments against the tool's schema took too long.")
    if objection:
        raise ToolError(objection)


def _check_in_a_process(schema: JsonObject, args: JsonObject) -> str | None:
    question = jsonio.dumps([args, schema, SECONDS_ELSEWHERE]).encode()
    answer = subprocess.run([sys.executable, "-P", checker.__file__], input=question, stdout=subprocess.PIPE)
    return None if answer.returncode else cast(str | None, jsonio.parse(answer.stdout))
