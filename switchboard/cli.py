import os

from django.core.management import execute_from_command_line


def main() -> None:
    # Not setdefault: a shell set up for another Django project must not steer this one.
    os.environ["DJANGO_SETTINGS_MODULE"] = "switchboard.settings"
    execute_from_command_line()
