import os

from django.core.management import execute_from_command_line

from switchboard import interpreter


def main() -> None:
    # Not setdefault: a shell set up for another Django project must not steer this one.
    os.environ["DJANGO_SETTINGS_MODULE"] = "switchboard.settings"
    interpreter.collect_garbage_briefly()
    execute_from_command_line()
