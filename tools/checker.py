"""Checks arguments against a schema, within a time limit. It needs no Django, and also runs as a program."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry


def dialect_of(schema: dict[str, Any]) -> type[Validator]:
    return validator_for(schema, default=Draft202012Validator)


def objection_to(args: dict[str, Any], schema: dict[str, Any], seconds: float) -> str | None:
    """Empty if the arguments fit, and None if the time ran out."""
    # An empty registry stops jsonschema from fetching a remote $ref.
    validator = dialect_of(schema)(schema, registry=Registry())
    try:
        with _cpu_limit(seconds):
            problems = [f"{e.json_path}: {e.message[:300]}" for e in islice(validator.iter_errors(args), 5)]
    except _OutOfTime:
        return None
    except Exception:  # noqa: BLE001 (a stranger's schema can make the library raise anything)
        return "This tool's schema cannot be applied: a $ref or pattern in it is broken."
    return f"The arguments do not fit the tool's schema. {'; '.join(problems)}" if problems else ""


class _OutOfTime(BaseException):
    """Not an Exception, which the library may catch and take for something else."""


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    """A stranger's schema can hold a pattern that backtracks for ever, which only a signal interrupts.

    Signals reach the main thread alone, and that is where the event loop runs.
    """
    is_timed = True

    def expire(*_: object) -> None:
        if is_timed:
            raise _OutOfTime

    signal.signal(signal.SIGVTALRM, expire)
    try:
        # It repeats, since Python ignores what is raised while it is collecting garbage.
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)
        yield
    finally:
        # Before any call, in which a signal would otherwise leave the timer running for good.
        is_timed = False
        signal.signal(signal.SIGVTALRM, signal.SIG_IGN)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


if __name__ == "__main__":
    print(json.dumps(objection_to(*json.load(sys.stdin.buffer))))
