"""The program that a worker runs: one script, loaded once and then called over standard input, a socket.

A line of Starlark can abort or hang its process, so only this file imports starlark, and the server never
imports this file. It runs with nothing of the project on its path.

A frame is four bytes of length, then a JSON object. The first frame holds the script and the limits, and
each later one a call. Either is answered with `value`, `rejection` or `error`, after any number of `ask`s.
"""

import json
import re
import resource
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

sys.path.append(sys.argv[1])

import starlark

Frame = dict[str, Any]

PRELUDE = Path(__file__).with_name("prelude.star")
EXTENSIONS = ("StructType", "Json", "Map", "Filter", "Partial")
MAX_ERROR_CHARACTERS = 1000
# Starlark shows a Python exception with names that mean nothing to a script's author.
PYTHON_PREFIX = re.compile(r"^(?:Refusal|error|PatternError): |^TypeError: \S+\(\) ")


class Refusal(Exception):
    """Ends the call with this message."""


def _search(pattern: str, text: str) -> list[str | None] | None:
    return _groups(re.search(pattern, text))


def _groups(match: re.Match[str] | None) -> list[str | None] | None:
    return [match[0], *match.groups()] if match else None


def _format_time(seconds: float, format: str | None = None, zone: str = "UTC") -> str:
    from zoneinfo import ZoneInfo

    moment = datetime.fromtimestamp(seconds, UTC if zone == "UTC" else ZoneInfo(zone))
    return moment.strftime(format) if format else moment.isoformat(timespec="seconds")


def _parse_time(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


HELPERS: dict[str, Callable[..., Any]] = {
    "_re_search": _search,
    "_re_fullmatch": lambda pattern, text: _groups(re.fullmatch(pattern, text)),
    "_re_findall": re.findall,
    "_re_sub": lambda pattern, replacement, text, count=0: re.sub(pattern, replacement, text, count=count),
    "_re_split": lambda pattern, text: re.split(pattern, text),
    "_re_escape": re.escape,
    "_time_now": time.time,
    "_time_format": _format_time,
    "_time_parse": _parse_time,
}


def _questions(ask: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    """What only the server can answer. context.py checks each."""
    return {
        "_storage_get": lambda key, default=None: default if (kept := ask("get", key)) is None else kept,
        "_storage_set": lambda key, value: ask("set", key, value),
        "_storage_add": lambda key, amount=1: ask("add", key, amount),
        "_storage_delete": lambda key: ask("set", key, None),
        "_storage_keys": lambda: ask("keys"),
        "_chat_conversations": lambda limit=20: ask("conversations", limit),
        "_chat_messages": lambda conversation_id=None, limit=20: ask("messages", conversation_id, limit),
        "_events_publish": lambda name, data=None: ask("publish", name, {} if data is None else data),
        "_log": lambda text: ask("log", text),
    }


def _encoded(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode()


class Child:
    def __init__(self) -> None:
        self._socket = socket.socket(fileno=0)
        self._incoming = self._socket.makefile("rb")
        self._deadline = 0.0
        self._options = starlark.EvalOptions(check_cancelled=self._is_late)
        self._rejection: str | None = None

    def serve(self) -> None:
        self._setup = self._receive()
        _confine(self._setup["memory_bytes"])
        self._answer(self._load, self._setup)
        while True:
            self._answer(self._call, self._receive())

    def _answer(self, work: Callable[[Frame], Any], request: Frame) -> None:
        self._deadline, self._rejection = time.monotonic() + request["seconds"], None
        # The server kills a worker that overruns. This ends one whose server has gone.
        signal.alarm(int(request["seconds"]) + 5)
        try:
            self._send({"value": work(request)})
        except (starlark.StarlarkError, Refusal) as error:
            self._send(self._failure(str(error), request))
        signal.alarm(0)

    def _load(self, request: Frame) -> list[str]:
        """Return which of the wanted functions the script defines."""
        module, dialect = starlark.Module(), starlark.Dialect.extended()
        dialect.enable_f_strings, dialect.enable_load = True, False
        library = starlark.Globals.extended_by([getattr(starlark.LibraryExtension, n) for n in EXTENSIONS])

        def run(source: str, path: str = "<server>") -> Any:
            tree = starlark.parse(path, source, dialect)
            return starlark.eval_with(self._options, module, tree, library).value

        for name, function in {**HELPERS, **_questions(self._ask), "_reject": self._reject}.items():
            module.add_callable(name, function)
        run(PRELUDE.read_text("utf-8"))
        run(f"{request['source']}\nNone", request["path"])
        defined = []
        for name in request["functions"]:
            with suppress(starlark.StarlarkError):
                # A function of the script's own is named after its file, and a built-in one is not.
                if run(f"type({name}) == 'function' and repr({name}) or ''").startswith(request["path"]):
                    defined.append(name)
        table = ", ".join(f"'{name}': {name}" for name in defined)
        run(f"def entry__(call): return {{{table}}}[call['function']](context__(call), call['argument'])")
        self._module = module.freeze()
        return defined

    def _call(self, request: Frame) -> Any:
        value = self._module.call_with(self._options, "entry__", request).value
        if request["event"] is None:
            return value if isinstance(value, str) else _encoded(value).decode()
        if not isinstance(value, dict | None):
            raise Refusal("A hook returns None, a dict of changed fields, or ctx.reject(reason).")
        if value:
            self._check_size({**value, "content": ""} if isinstance(value.get("content"), str) else value)
        return value

    def _ask(self, name: str, *arguments: Any) -> Any:
        self._check_size(arguments)
        self._send({"ask": name, "arguments": arguments})
        reply = self._receive()
        if "error" in reply:
            raise Refusal(reply["error"])
        return reply["value"]

    def _reject(self, reason: object = "No reason was given.") -> None:
        """It ends the call, so that a forgotten `return` cannot let a message through."""
        self._rejection = str(reason)[:MAX_ERROR_CHARACTERS]
        raise Refusal("ctx.reject")

    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def _check_size(self, structure: Any) -> None:
        """The server has to walk through a structure, where it only copies text."""
        if len(_encoded(structure)) > (limit := self._setup["structure_bytes"]):
            raise Refusal(f"This value is larger than {limit >> 10} KiB as JSON.")

    def _failure(self, report: str, request: Frame) -> Frame:
        if self._rejection is not None:
            return {"rejection": self._rejection}
        path = self._setup["path"]
        found = re.search(r"^error: (.*?)(?:\n *--> [^\n]*\n *\|\n.*)?\Z", report, re.MULTILINE | re.DOTALL)
        message = (found[1] if found else report).strip()[:MAX_ERROR_CHARACTERS]
        message = PYTHON_PREFIX.sub("", message)
        if is_late := self._is_late():
            message = f"It ran for more than {request['seconds']:g} s."
        if "serde::serialize" in message:
            message = f"Only values that JSON can hold can leave a script. {message}"
        line, column = self._place(report, request.get("function"))
        where = f"{path}, line {line}, column {column}" if line else path
        return {"error": f"{where}: {message}", "line": line, "column": column, "is_late": is_late}

    def _place(self, report: str, function: str | None) -> tuple[int, int]:
        """Where Starlark points, or else the script's last line in the traceback, or else the `def`."""
        path, lines = re.escape(self._setup["path"]), self._setup["source"].split("\n")
        if pointed := re.findall(rf"^ *--> {path}:(\d+):(\d+)\n *\|$", report, re.MULTILINE):
            return min(int(pointed[-1][0]), len(lines)), int(pointed[-1][1])
        traced = [int(n) for n in re.findall(rf"^  \* {path}:(\d+), in ", report, re.MULTILINE)]
        defined = [n for n, line in enumerate(lines, 1) if line.startswith(f"def {function}(")]
        if not (number := (traced or defined or [0])[-1]) or number > len(lines):
            return 0, 0
        return number, len(lines[number - 1]) - len(lines[number - 1].lstrip()) + 1

    def _send(self, frame: Frame) -> None:
        if len(body := _encoded(frame)) > (limit := self._setup["frame_bytes"]):
            raise Refusal(f"The result is larger than {limit >> 20} MiB.")
        self._socket.sendall(len(body).to_bytes(4) + body)

    def _receive(self) -> Frame:
        if not (header := self._incoming.read(4)):
            sys.exit()
        frame: Frame = json.loads(self._incoming.read(int.from_bytes(header)))
        return frame


def _confine(memory_bytes: int) -> None:
    limits = {resource.RLIMIT_AS: memory_bytes, resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: 0}
    for kind, limit in limits.items():
        # macOS refuses RLIMIT_AS, and anywhere a limit may be lower already.
        with suppress(ValueError):
            resource.setrlimit(kind, (limit, limit))


if __name__ == "__main__":
    Child().serve()
