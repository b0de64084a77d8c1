from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from chat.importers.errors import Unreadable
from chat.importers.report import Report
from chat.importers.run import import_export
from chat.importers.supervisor import record_command
from chat.importers.worker import only_importer
from switchboard.accounts.names import user_named
from switchboard.core import commands


class Command(commands.Command):
    help = "Import an export of ChatGPT, Claude, Open WebUI, LibreChat or Switchboard."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", metavar="USER")
        parser.add_argument("file", metavar="FILE", type=Path, help="A ZIP, a JSON file or a folder.")

    def handle(self, *, user: str, file: Path, **_: Any) -> None:
        account, report = user_named(user), Report()
        try:
            with only_importer():
                import_export(account, file, file.name, report, lambda: self._show_progress(report))
        except Unreadable as error:
            if report.sources or report.skipped:
                record_command(account.pk, file.name, report, error.message)
                self._show(report)
            raise CommandError(f"{file}: {error.message}") from None
        record_command(account.pk, file.name, report, "")
        self._show(report)
        if report.skipped and not (report.added or report.extended or report.unchanged or report.others):
            raise CommandError(f"{file}: Nothing could be imported.")

    def _show_progress(self, report: Report) -> None:
        if self.stderr.isatty():
            self.stderr.write(f"{report.progress:4.0%}", style_func=str, ending="\r")

    def _show(self, report: Report) -> None:
        counts = {
            "New conversations": report.added,
            "New messages": report.messages,
            "Conversations with new messages": report.extended or None,
            "Conversations already here": report.unchanged or None,
            "Empty conversations": report.empty or None,
            "Files": report.files or None,
            "Files not in the export": report.missing_files or None,
            "Folders, personas and extensions": report.others or None,
            "Skipped": report.skipped or None,
        }
        for label, count in counts.items():
            if count is not None:
                self.stdout.write(f"{label}: {count}")
        for problem in report.problems:
            # A title is anyone's text, and could hold a terminal's control codes.
            line = f"  {problem['name']}: {problem['reason']}"
            self.stdout.write("".join(each if each.isprintable() else " " for each in line))
