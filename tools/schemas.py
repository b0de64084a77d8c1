"""A tool's parameters: checked at install, reshaped for providers, and enforced on each call."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from switchboard.core import jsonio, language
from switchboard.core.errors import InvalidJson
from switchboard.core.jsonio import JsonObject
from tools.protocol import ToolError

CHECK_SECONDS = 0.1

# Providers refuse these at the root of a schema.
COMBINERS = ("allOf", "anyOf", "oneOf")
NOT_AT_ROOT = {"$ref", "$schema", "not", "enum", "const", *COMBINERS}


def check_schema(schema: JsonObject) -> JsonObject:
    """Raise ValueError unless this can describe a tool's arguments."""
    if not isinstance(schema.get("$schema", ""), str):
        raise ValueError("$schema must be a string")
    try:
        _dialect(schema).check_schema(schema)
        object_root(schema)
    except SchemaError as error:
        raise ValueError(f"not a valid JSON Schema at {error.json_path}: {error.message}") from None
    except (AttributeError, TypeError):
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


def check_arguments(schema: JsonObject, args: JsonObject) -> None:
    # An empty registry stops jsonschema from fetching a remote $ref.
    validator = _dialect(schema)(schema, registry=Registry())
    try:
        with _cpu_limit(CHECK_SECONDS):
            problems = [f"{e.json_path}: {e.message[:300]}" for e in islice(validator.iter_errors(args), 5)]
    except TimeoutError:
        raise ToolError("Checking these arguments against the tool's schema took too long.") from None
    except Exception as error:
        raise ToolError("This tool's schema cannot be applied: a $ref or pattern in it is broken.") from error
    if problems:
        raise ToolError(f"The arguments do not fit the tool's schema. {'; '.join(problems)}")


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    """A stranger's schema can hold a pattern that backtracks for ever, which only a signal interrupts.

    Signals reach the main thread alone, and that is where the event loop runs.
    """

    def expire(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.signal(signal.SIGVTALRM, signal.SIG_IGN)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _dialect(schema: JsonObject) -> type[Validator]:
    return validator_for(schema, default=Draft202012Validator)
