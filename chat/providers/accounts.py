"""What a provider's accounts can do besides answering: report their usage, and search the web."""

import asyncio
from dataclasses import asdict
from decimal import Decimal
from uuid import UUID

from django.db.models import Exists, Q, QuerySet
from django.utils.translation import gettext as _

from chat.models import Provider, ProviderKey
from chat.providers import catalog, kinds
from chat.providers.access import Audience, groups_of
from chat.providers.upstream import Model, Rates, Upstream
from switchboard.accounts.models import User
from switchboard.core import config, secrets
from switchboard.core.errors import Conflict, SwitchboardError
from switchboard.core.jsonio import JsonObject


def reporting_to(user_id: UUID) -> QuerySet[Provider]:
    """Balances and account names are for admins, and for a provider's only user."""
    is_admin = Exists(User.objects.filter(pk=user_id, is_superuser=True))
    return _reporting().filter(is_admin | Q(sole_user=user_id, is_enabled=True)).order_by("created_at")


def usage_of(provider: Provider) -> list[JsonObject]:
    """One entry for each key. It asks the provider, and blocks."""
    from chat.providers.http import run_apart

    async def one(key: ProviderKey, upstream: Upstream) -> JsonObject:
        entry = {"key_id": key.pk, "label": str(key), "usage": None, "error": None}
        try:
            return {**entry, "usage": asdict(await kinds.traits_of(provider.kind).usage_of(upstream))}
        except SwitchboardError as error:
            return {**entry, "error": error.body()}

    async def every(keyed: list[tuple[ProviderKey, Upstream]]) -> list[JsonObject]:
        return await asyncio.gather(*(one(*each) for each in keyed))

    return run_apart(every([(key, catalog.upstream_of(provider, key)) for key in provider.keys.all()]))


def searcher_for(user_id: UUID) -> Model:
    """The first provider that searches and is open to this user, in the shape that routing takes."""
    searching = [kind for kind in kinds.KINDS if kinds.traits_of(kind).searches]
    groups = groups_of(user_id)
    for provider in Provider.objects.filter(kind__in=searching, is_enabled=True).order_by("created_at"):
        if Audience.of_provider(provider).has(user_id, groups):
            pool, unpriced = catalog.pool_of(provider), Rates(Decimal(0), Decimal(0))
            return Model(name="web-search", upstream=pool[0], pool=pool, rates=unpriced, max_output_tokens=1)
    raise Conflict(_("You may use no provider that searches the web. An admin must add one."))


async def beat() -> None:
    for pool in await _pools.get(None):
        kinds.traits_of(pool[0].kind).beat(pool)


def _reporting() -> QuerySet[Provider]:
    return Provider.objects.filter(
        kind__in=[kind for kind in kinds.KINDS if kinds.traits_of(kind).reports_usage]
    )


def _read_pools(_key: None) -> list[tuple[Upstream, ...]]:
    pools = []
    for provider in _reporting().filter(is_enabled=True):
        try:
            pools.append(catalog.pool_of(provider))
        except secrets.UnreadableSecret:
            continue
    return pools


_pools = config.Cached(_read_pools)
