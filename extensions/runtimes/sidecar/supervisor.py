"""Keeps one release of a sidecar running, and says when it is unwell."""

import asyncio
import logging
import time
from contextlib import suppress

from extensions import releases
from extensions.models import Extension, Release
from extensions.runtimes.base import ExtensionFault
from extensions.runtimes.sidecar.instance import Instance, running
from extensions.runtimes.sidecar.link import Unreachable, signing_secret
from extensions.runtimes.sidecar.masking import Mask
from extensions.runtimes.sidecar.process import SHOWN_CHARACTERS
from switchboard.core import db
from switchboard.core.background import spawn

logger = logging.getLogger(__name__)

# All in seconds.
HEALTH_INTERVAL, HEALTH_TIMEOUT = 5, 5
RECHECK_INTERVAL, STARTING_INTERVAL = 1, 0.03
# While it starts, calls wait for it. It may have to pull an image, so it is ended only much later.
START_WITHDRAWN_AFTER, START_ENDED_AFTER = 20, 900
FIRST_BACKOFF, LONGEST_BACKOFF = 0.5, 60

# Failed checks in a row.
WITHDRAWN_AFTER, ENDED_AFTER = 2, 3


class Supervisor:
    def __init__(self, release: Release) -> None:
        self.release = release
        # Another process, or this one's last run, may have stored a verdict that is no longer true.
        self.stored_trouble = ""
        self._manifest = release.manifest
        self._secret = signing_secret(release.extension_id, self._manifest.entry)
        self.mask = Mask(self._secret)
        self._instance: Instance | None = None
        # None until there is a first verdict.
        self._trouble: str | None = None
        self._is_judged = asyncio.Event()
        self._is_suspect = asyncio.Event()
        self._task = spawn(self._supervise())

    async def instance(self) -> Instance:
        await self._is_judged.wait()
        if self._trouble or not self._instance:
            raise ExtensionFault((self._trouble or "It has been stopped.").partition("\n")[0])
        return self._instance

    def suspect(self) -> None:
        """Check its health now."""
        self._is_suspect.set()

    async def stop(self) -> None:
        self._instance = None
        self._is_judged.set()
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _supervise(self) -> None:
        backoff = FIRST_BACKOFF
        while True:
            started = time.monotonic()
            try:
                await self._run_once()
            except (ExtensionFault, OSError) as error:
                self._judge(f"It could not be started. {error}")
            except Exception:
                logger.exception("The supervisor of %s failed", self._manifest.id)
                self._judge("The server failed to run it. Its log has the details.")
            if time.monotonic() - started > LONGEST_BACKOFF:
                backoff = FIRST_BACKOFF
            await asyncio.sleep(backoff)
            backoff = min(backoff * 2, LONGEST_BACKOFF)

    async def _run_once(self) -> None:
        async with running(self._manifest, self.release.pk, self._secret) as instance:
            self._instance = instance
            watching = spawn(self._watch(instance))
            try:
                ended, _ = await asyncio.wait([watching, instance.ending], return_when="FIRST_COMPLETED")
            finally:
                watching.cancel()
            self._judge(ended.pop().result(), instance)

    async def _watch(self, instance: Instance) -> str:
        """Return why it must be ended."""
        if instance.process and not await self._wait_for_start(instance):
            return f"It did not start to answer within {START_ENDED_AFTER} s, and was ended."
        failures = silences = 0
        while True:
            self._is_suspect.clear()
            problem = await _problem_of(instance)
            failures = failures + 1 if problem else 0
            # One that answers "I am unwell" is waiting for something else, and a restart would not help.
            silences = silences + 1 if isinstance(problem, Unreachable) else 0
            if silences >= ENDED_AFTER and instance.process:
                return f"It stopped answering, and was ended. {problem}"
            if not problem:
                self._judge("")
            elif failures == WITHDRAWN_AFTER:
                self._judge(f"It failed its health check. {problem}", instance)
            await asyncio.sleep(RECHECK_INTERVAL)
            with suppress(TimeoutError):
                if not problem:
                    await asyncio.wait_for(self._is_suspect.wait(), HEALTH_INTERVAL - RECHECK_INTERVAL)

    async def _wait_for_start(self, instance: Instance) -> bool:
        started, is_late = time.monotonic(), False
        while isinstance(problem := await _problem_of(instance), Unreachable):
            if (waited := time.monotonic() - started) > START_ENDED_AFTER:
                return False
            if waited > START_WITHDRAWN_AFTER and not is_late:
                is_late = True
                self._judge(f"It has not started to answer. {problem}", instance)
            await asyncio.sleep(RECHECK_INTERVAL if is_late else STARTING_INTERVAL)
        return True

    def _judge(self, trouble: str, instance: Instance | None = None) -> None:
        trouble = self.mask.over(trouble)[:SHOWN_CHARACTERS]
        if instance and instance.process and (output := self.mask.over(instance.process.output).strip()):
            trouble += f"\nThe end of its output:\n{output[-SHOWN_CHARACTERS:]}"
        if trouble != self._trouble or bool(trouble) != bool(self.stored_trouble):
            self._trouble = self.stored_trouble = trouble
            db.write(_store, self.release, trouble)
        self._is_judged.set()


async def try_out(release: Release) -> str:
    """Start a sidecar by itself, ask after its health, and end it. Return what is wrong, if anything."""
    secret = signing_secret(release.extension_id, release.manifest.entry)
    deadline = time.monotonic() + START_WITHDRAWN_AFTER
    async with running(release.manifest, release.pk, secret) as instance:
        while isinstance(problem := await _problem_of(instance), Unreachable) and instance.process:
            if instance.ending.done() or time.monotonic() > deadline:
                break
            await asyncio.sleep(STARTING_INTERVAL)
        return Mask(secret).over(instance.ending.result() if instance.ending.done() else str(problem or ""))


async def _problem_of(instance: Instance) -> ExtensionFault | None:
    try:
        async with asyncio.timeout(HEALTH_TIMEOUT):
            await instance.check_health()
    except TimeoutError:
        return Unreachable(f"It gave no answer within {HEALTH_TIMEOUT} s.")
    except ExtensionFault as fault:
        return fault
    return None


def _store(release: Release, trouble: str) -> None:
    """Trouble is also a fault, of no user, so that the admin can still read it after a recovery."""
    if not Extension.objects.filter(pk=release.extension_id, release=release).exists():
        return
    releases.set_trouble(release.extension_id, trouble)
    if trouble:
        releases.record_fault(release, None, trouble)
