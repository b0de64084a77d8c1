from collections.abc import Iterable
from typing import Any

from django.core.management import CommandError

from switchboard.core import commands
from switchboard.operations import doctor


class Command(commands.Command):
    help = "Checks the database, Redis, file storage, each provider's keys and each sidecar."
    needs_database = False

    def handle(self, **_: Any) -> None:
        failed = self._run(doctor.foundations())
        if "Database" not in failed:
            failed += self._run(doctor.stored())
        if failed:
            raise CommandError(f"Not well: {'; '.join(failed)}.")

    def _run(self, checks: Iterable[doctor.Check]) -> list[str]:
        failed = []
        for name, check in checks:
            try:
                self.stdout.write(f"ok    {name}: {check()}")
            except Exception as error:  # noqa: BLE001 (whatever went wrong is the finding)
                failed.append(name)
                self.stdout.write(f"FAIL  {name}: {' '.join(str(error).split())}")
        return failed
