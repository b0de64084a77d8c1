"""An admin's changes to a provider's keys."""

from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.models import KeyState, Provider, ProviderKey, Setback
from chat.providers import catalog, keys, pasted
from chat.providers.discovery import discover
from switchboard.core import secrets
from switchboard.core.errors import Conflict, Invalid


def add_key(provider: Provider, secret: str, label: str = "") -> ProviderKey:
    """At the end of the pool, once the provider has accepted it. Call it outside any transaction."""
    if not (secret := pasted.key_in(secret)):
        raise Invalid(_("Enter the API key."))
    if secret in map(secret_of, provider.keys.all()):
        raise Conflict(_("This provider has that key already."))
    key = ProviderKey(provider=provider, label=label, encrypted=secrets.encrypt(secret))
    upstream = catalog.upstream_of(provider, key)
    discover([upstream], provider.named_models())
    last = provider.keys.aggregate(last=Max("position"))["last"]
    key.position = 0 if last is None else last + 1
    key.save()
    keys.revive([upstream.fingerprint])
    return key


def replace_keys(provider: Provider, wanted: Sequence[str]) -> None:
    """A key that stays keeps its label and rules."""
    stored = {secret_of(key): key for key in provider.keys.all()}
    provider.keys.exclude(pk__in=[stored[secret].pk for secret in wanted if secret in stored]).delete()
    for position, secret in enumerate(wanted):
        key = stored.get(secret) or ProviderKey(provider=provider, encrypted=secrets.encrypt(secret))
        key.position = position
        key.save()
    revive(provider.keys.all())


@transaction.atomic
def save_key(key: ProviderKey, place: int | None = None) -> None:
    """Only one key is pinned. `place` moves this one in the order, counting from zero."""
    others = list(key.provider.keys.exclude(pk=key.pk))
    if place is None:
        place = sum((other.position, other.pk) < (key.position, key.pk) for other in others)
    for position, each in enumerate([*others[:place], key, *others[place:]]):
        each.position = position
        each.is_pinned = each.is_pinned and (each is key or not key.is_pinned)
        each.save()


def revive(rows: Iterable[ProviderKey]) -> None:
    keys.revive(map(_fingerprint, rows))


def setback_of(key: ProviderKey) -> KeyState | None:
    state = KeyState.objects.filter(pk=_fingerprint(key)).first()
    return state if state and (state.setback == Setback.REFUSED or state.until > timezone.now()) else None


def secret_of(key: ProviderKey) -> str:
    """Blank if it can no longer be decrypted, so that an admin can still see and replace the key."""
    try:
        return secrets.decrypt(key.encrypted)
    except secrets.UnreadableSecret:
        return ""


def _fingerprint(key: ProviderKey) -> str:
    return keys.fingerprint(key.provider.base_url, secret_of(key))
