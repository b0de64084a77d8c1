"""Runs the `claude` program once, in a home that is deleted afterwards.

It is spawned here and not through its SDK, which would hand it the server's whole environment.
"""

import asyncio
import os
import signal
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from weakref import WeakKeyDictionary

import orjson
from django.conf import settings
from django.utils.translation import gettext_noop

from chat.providers import errors, sse
from chat.providers.upstream import Upstream
from switchboard.core.background import spawn
from switchboard.core.jsonio import JsonObject

ARGUMENTS = (
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--setting-sources=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--permission-mode=manual",
    "--permission-prompt-tool=stdio",
    # One request at most: any other would go past the hooks and the budget.
    "--max-turns=1",
    "--max-budget-usd=0.000000001",
)
ENVIRONMENT = {
    # Otherwise "@/etc/passwd" in a message sends that file.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    # Retries, fallbacks and fitting the context window are done once, for every provider.
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "DISABLE_COMPACT": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "ENABLE_TOOL_SEARCH": "false",
}
INHERITED = ("PATH", "LANG", "TZ")
MAX_LINE_BYTES = 64 << 20
SECONDS_TO_END = 2

# Set-up runs in a loop of its own.
_slots = WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore]()


class NotInstalled(errors.ProviderError):
    code = "provider_not_installed"
    summary = gettext_noop(
        "{name} needs the Claude Code program. An admin must install Chat Switchboard's extra “claude-code”."
    )
    remedy, is_transient = errors.Remedy.ANOTHER_MODEL, False


class Crowded(errors.Busy):
    remedy, is_transient = errors.Remedy.ANOTHER_MODEL, False


class Exited(errors.ProviderError):
    summary = gettext_noop("The program behind {name} ended before it had answered.")
    remedy, is_transient = errors.Remedy.ANOTHER_MODEL, False


class Program:
    """Speaks the program's protocol: a JSON object a line, each way."""

    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self._process: asyncio.subprocess.Process | None = None
        # This also goes if the server exits first.
        self._folder = tempfile.TemporaryDirectory(prefix="switchboard-claude-", ignore_cleanup_errors=True)
        self.home = Path(self._folder.name)

    async def start(
        self, arguments: Sequence[str], environment: Mapping[str, str], folder: str | None = None
    ) -> None:
        own = {"HOME": str(self.home), "TMPDIR": str(self.home)}
        # On macOS the keychain's login goes by this folder, so another one hides it.
        own |= {} if "HOME" in environment else {"CLAUDE_CONFIG_DIR": str(self.home / ".claude")}
        with (self.home / "errors").open("wb") as complaints:
            try:
                self._process = await asyncio.create_subprocess_exec(
                    self._location(),
                    *ARGUMENTS,
                    *arguments,
                    env={**inherited(*INHERITED), **ENVIRONMENT, **own, **environment},
                    cwd=folder or self.home,
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=complaints,
                    limit=MAX_LINE_BYTES,
                    start_new_session=True,
                )
            except OSError as error:
                raise Exited(self._upstream, error.strerror or "") from None
        self.send({"type": "control_request", "request_id": "start", "request": {"subtype": "initialize"}})

    def send(self, message: JsonObject) -> None:
        if self._process and self._process.stdin and not self._process.stdin.is_closing():
            self._process.stdin.write(orjson.dumps(message) + b"\n")

    def reply(self, request: JsonObject, answer: JsonObject) -> None:
        response = {"subtype": "success", "request_id": request["request_id"], "response": answer}
        self.send({"type": "control_response", "response": response})

    async def receive(self, seconds: float | None) -> JsonObject:
        if not (self._process and self._process.stdout):
            raise Exited(self._upstream)
        try:
            async with asyncio.timeout(seconds):
                line = await self._process.stdout.readline()
            if not line:
                raise Exited(self._upstream, (self.home / "errors").read_text(errors="replace")[-600:])
            return dict(sse.loads(line))
        except TimeoutError:
            raise errors.TimedOut(self._upstream) from None
        except ValueError, TypeError:
            raise errors.Unintelligible(self._upstream) from None

    def tell_to_end(self) -> None:
        self._signal(signal.SIGTERM)

    async def clear_away(self) -> None:
        """It gets a moment to end the commands that it has started, which are in groups of their own."""
        try:
            if self._process:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._process.communicate(), SECONDS_TO_END)
                self._signal(signal.SIGKILL)
                await self._process.wait()
        finally:
            self._signal(signal.SIGKILL)
            self._folder.cleanup()

    def _signal(self, number: int) -> None:
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)

    def _location(self) -> Path:
        """Only the makers' pinned build: the format of a transcript is its own, and may change."""
        package = find_spec("claude_agent_sdk")
        if package and package.origin and (path := Path(package.origin).parent / "_bundled/claude").exists():
            return path
        raise NotInstalled(self._upstream)


def inherited(*names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


@asynccontextmanager
async def program_for(upstream: Upstream, *, must_be_gone: bool = False) -> AsyncIterator[Program]:
    """Waits its turn. The process ends with the block, though only `must_be_gone` waits for that."""
    slots = _slots.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(settings.CLAUDE_CODE_PROCESSES))
    try:
        async with asyncio.timeout(settings.PROVIDER_TIMEOUT):
            await slots.acquire()
    except TimeoutError:
        raise Crowded(upstream) from None
    try:
        program = Program(upstream)
    except OSError:
        slots.release()
        raise
    try:
        yield program
    finally:
        program.tell_to_end()
        clearing = spawn(program.clear_away())
        clearing.add_done_callback(lambda _: slots.release())
        if must_be_gone:
            await asyncio.shield(clearing)
