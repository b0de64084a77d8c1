from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.db import transaction

from switchboard.accounts.models import User
from switchboard.accounts.tokens import create_token
from switchboard.core import commands


class Command(commands.Command):
    help = "Print a new API token for each named user, one per line."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="+", metavar="NAME")
        parser.add_argument(
            "--create-user", action="store_true", help="create missing users, with no password"
        )
        parser.add_argument("--admin", action="store_true", help="make these users admins")

    def handle(self, *, names: list[str], create_user: bool, admin: bool, **_: Any) -> None:
        with transaction.atomic():
            users = [_user(name, create_user, admin) for name in names]
            secrets = [create_token(user, "Command line")[1] for user in users]
        self.stdout.write("\n".join(secrets))


def _user(name: str, create: bool, admin: bool) -> User:
    user = User.objects.filter(username__iexact=name).first()
    if user is None:
        if not create:
            raise CommandError(f"There is no user named {name}. Add --create-user to make one.")
        try:
            User._meta.get_field("username").clean(name, None)
        except ValidationError as error:
            raise CommandError(f"{name}: {' '.join(error.messages)}") from None
        user = User.objects.create_user(name)
    if not user.is_active:
        raise CommandError(f"{name} is deactivated, so a token would not work.")
    if admin and not user.is_superuser:
        user.is_staff = user.is_superuser = True
        user.save()
    return user
