import os
import re
import runpy
import tomllib
from unittest import mock

import environ
from django.core.management import BaseCommand, get_commands, load_command_class

from tests.docs.pages import code_in, entries, rows, sections, whole
from tests.support.server import ROOT

OUR_APPS = ("switchboard", "tools", "extensions", "chat")


class Environment(dict):
    """Notes each variable that is asked for."""

    def __init__(self, **variables):
        super().__init__(variables)
        self.asked = set()

    def __getitem__(self, name):
        self.asked.add(name)
        return super().__getitem__(name)


def settings_with(environment):
    with mock.patch.object(environ.Env, "ENVIRON", environment):
        made = runpy.run_path(ROOT / "switchboard/settings.py")
    return {name: value for name, value in made.items() if name.isupper()}


def test_each_setting_has_its_default():
    documented = entries(whole("reference/settings"), "Variable")
    # The sender is read only with mail, which needs an address.
    base = {
        "SWITCHBOARD_DATA_DIR": os.environ["SWITCHBOARD_DATA_DIR"],
        "SWITCHBOARD_PUBLIC_URL": "http://chat.test",
        "EMAIL_URL": "smtp://mail.test",
    }
    unset = settings_with(environment := Environment(**base))

    assert set(documented) == environment.asked
    for name, default in documented.items():
        # A default that is given in words is that of an empty variable.
        value = default.strip("`") if re.fullmatch(r"`[^`]+`", default) else ""
        assert settings_with(Environment(**{name: value} | base)) == unset, name


def arguments_of(name, app):
    """Less those that Django gives to every command."""
    common = {action.dest for action in BaseCommand().create_parser("", "")._actions}
    actions = load_command_class(app, name).create_parser("", name)._actions
    return [action for action in actions if action.dest not in common]


def usage_of(name, arguments):
    needed = (each for each in arguments if not each.option_strings)
    return " ".join([name, *((a.metavar or a.dest.upper()) + "..." * (a.nargs == "+") for a in needed)])


def options_of(arguments):
    return {
        f"{each.option_strings[-1]} {each.metavar or ''}".strip(): f"`{each.default}`" if each.default else ""
        for each in arguments
        if each.option_strings
    }


def test_each_command_has_its_arguments_and_options():
    page = sections("reference/commands")
    ours = {name: arguments_of(name, app) for name, app in get_commands().items() if app.startswith(OUR_APPS)}
    options = {f"`{name}`": options_of(arguments) for name, arguments in ours.items()}

    assert set(entries(page.pop(""), "Command")) == {usage_of(*command) for command in ours.items()}
    assert {heading: entries(text, "Option") for heading, text in page.items()} == {
        heading: each for heading, each in options.items() if each
    }


def test_each_extra_has_its_packages():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]

    documented = {code_in(row[0])[0]: row[2].strip("`'").split() for row in rows(whole("running"), "Extra")}

    assert documented == {name: [each.partition(">=")[0] for each in needs] for name, needs in extras.items()}
