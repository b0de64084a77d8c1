"""Checks what an admin enters for one kind alone."""

from dataclasses import asdict
from uuid import UUID

from django.utils.translation import gettext as _

from chat.providers import kinds
from chat.providers.upstream import Upstream
from switchboard.accounts.models import User
from switchboard.core.errors import Invalid
from switchboard.core.jsonio import JsonObject

FLAG_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def form_of(kind: str) -> JsonObject:
    """What its form has beyond a name, an address and a key."""
    traits = kinds.traits_of(kind)
    return {
        "options": [
            {**asdict(each), "label": _(each.label), "help": _(each.help)} for each in traits.options
        ],
        "asks_for_user": traits.asks_for_user,
        "local_key_source": traits.local_key_source,
        "signs_in": traits.signs_in,
        "reports_usage": traits.reports_usage,
    }


def options_in(kind: str, entered: JsonObject) -> JsonObject:
    """Those that are set."""
    known = {option.name: option for option in kinds.traits_of(kind).options}
    options = {}
    for name, value in entered.items():
        if not (option := known.get(name)):
            message = _("A provider of the kind {kind} has no option “{name}”. It has: {known}.")
            raise Invalid(message.format(kind=kind, name=name[:50], known=", ".join(known) or _("none")))
        if isinstance(value, str):
            value = FLAG_WORDS.get(value.strip().lower()) if option.is_flag else value.strip()
        if not isinstance(value, bool if option.is_flag else str):
            message = _("{name} must be true or false.") if option.is_flag else _("{name} must be text.")
            raise Invalid(message.format(name=name))
        if value:
            options[name] = value
    return options


def user_named(username: str) -> UUID | None:
    if not (username := username.strip()):
        return None
    if not (user := User.objects.filter(username__iexact=username).first()):
        raise Invalid(_("There is no user named “{name}”.").format(name=username[:150]))
    return user.pk


def local_key_for(upstream: Upstream) -> str:
    traits = kinds.traits_of(upstream.kind)
    if not traits.local_key_source:
        raise Invalid(_("This kind of provider has no key to import."))
    if not upstream.may_get_local_secrets:
        raise Invalid(_("This machine's key is not sent to another server. Paste a key."))
    if not (key := traits.local_key()):
        raise Invalid(_("The server found no key in: {places}.").format(places=traits.local_key_source))
    return key
