import os
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from chat.providers import actions, catalog
from chat.providers.kinds import KINDS, traits_of
from chat.providers.presets import PRESETS
from switchboard.core import commands


class Command(commands.Command):
    help = "Tests a provider, adds it and prints its models, as NAME/MODEL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--kind", choices=KINDS, default="", help="the wire format")
        parser.add_argument("--preset", choices=PRESETS, default="", help="sets the kind and the base URL")
        parser.add_argument("--base-url", default="", metavar="URL")
        parser.add_argument(
            "--key-env",
            action="append",
            default=[],
            metavar="VAR",
            help="an environment variable that holds a key; repeat it for a pool, in order of use",
        )
        parser.add_argument(
            "--model", action="append", default=[], help="a model that the provider does not list"
        )
        parser.add_argument(
            "--allow",
            action="append",
            default=[],
            metavar="PATTERN",
            help="offer only such models, as in 'gpt-5*'",
        )
        parser.add_argument(
            "--import-key", action="store_true", help="take the key that the vendor's program has here"
        )
        parser.add_argument("--sole-user", default="", metavar="USER", help="the only user who may use it")
        known = "; ".join(f"{kind}: {each.name}" for kind in KINDS for each in traits_of(kind).options)
        parser.add_argument(
            "--option", action="append", default=[], metavar="NAME=VALUE", help=f"for one kind ({known})"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        provider = actions.add_provider(
            options["name"],
            preset=options["preset"],
            kind=options["kind"],
            base_url=options["base_url"],
            keys=[_key_from(variable) for variable in options["key_env"]],
            models=options["model"],
            allowed_models=", ".join(options["allow"]),
            options=dict(each.partition("=")[::2] for each in options["option"]),
            sole_user=options["sole_user"],
            import_key=options["import_key"],
        )
        for option in traits_of(provider.kind).options:
            if option.name in provider.options:
                self.stderr.write(f"{option.label}: {option.help}", self.style.WARNING)
        for model in catalog.on_offer(provider.models.filter(is_embedding=False).order_by("position")):
            self.stdout.write(str(model))


def _key_from(variable: str) -> str:
    if key := os.environ.get(variable, "").strip():
        return key
    if variable.isidentifier() and variable.isupper():
        raise CommandError(f"The environment variable {variable} is empty or not set.")
    # It may be the key itself, so it is not repeated.
    raise CommandError("--key-env takes the name of an environment variable that is set, not the key itself.")
