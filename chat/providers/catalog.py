"""The models that can be asked. They are read from the database, so nothing here waits for a provider."""

from uuid import UUID

from django.db import connection
from django.db.models import QuerySet

from chat.models import Provider, ProviderModel
from chat.providers import kinds, prices
from chat.providers.errors import ModelNotFound
from chat.providers.presets import Preset, preset_for
from chat.providers.upstream import Model, Upstream
from switchboard.core import config, secrets
from switchboard.core.jsonio import JsonObject

__all__ = ["ECHO", "Model", "list_models", "resolve", "store_prices", "upstream_of", "warm_up"]

ECHO = Model(
    name="echo",
    label="Loopback (not a language model)",
    upstream=Upstream(
        name=kinds.LOOPBACK, kind=kinds.LOOPBACK, base_url="", preset=Preset(id="", label="Loopback")
    ),
)


async def resolve(user_id: UUID, model_id: str) -> Model:
    """A hidden model looks exactly like a missing one."""
    return await _models.get(model_id)


def list_models(user_id: UUID) -> list[JsonObject]:
    rows = _usable().exclude(provider__kind=kinds.LOOPBACK).order_by("provider__created_at", "position")
    listed = [_as_json(row.provider.name, row, row.pricing) for row in rows]
    if echo := _echo():
        listed.append(_as_json(kinds.LOOPBACK, echo, None))
    return listed


def upstream_of(provider: Provider) -> Upstream:
    key = provider.keys.first()
    return Upstream(
        name=provider.name,
        kind=provider.kind,
        base_url=provider.base_url,
        preset=preset_for(provider.preset, provider.kind),
        key=secrets.decrypt(key.encrypted) if key else "",
    )


def store_prices(provider: Provider) -> None:
    preset = preset_for(provider.preset, provider.kind)
    upstream = Upstream(name="", kind=provider.kind, base_url=provider.base_url, preset=preset)
    changed = []
    for row in provider.models.all():
        price = prices.look_up(upstream, row.name)
        if (pricing := price.per_million() if price else None) != row.pricing:
            row.pricing = pricing
            changed.append(row)
    ProviderModel.objects.bulk_update(changed, ["pricing"])


def warm_up() -> None:
    """Import what the providers will need, so that the first question does not wait for it.

    An upgrade may have brought new prices, so those are stored again.
    """
    try:
        for provider in Provider.objects.filter(is_enabled=True).exclude(kind=kinds.LOOPBACK):
            kinds.load(provider.kind)
            store_prices(provider)
    finally:
        connection.close()


def _usable() -> QuerySet[ProviderModel]:
    rows = ProviderModel.objects.filter(provider__is_enabled=True, is_hidden=False, is_withdrawn=False)
    return rows.select_related("provider")


def _echo() -> Model | None:
    """Loopback needs no rows. It has them once an admin has opened the lists where it can be hidden."""
    row = ProviderModel.objects.filter(provider__kind=kinds.LOOPBACK).select_related("provider").first()
    if not row:
        return ECHO
    if row.is_hidden or not row.provider.is_enabled:
        return None
    return Model(name=ECHO.name, label=ECHO.label, calls_tools=row.calls_tools, upstream=ECHO.upstream)


def _load(model_id: str) -> Model:
    if model_id == ECHO.id and (echo := _echo()):
        return echo
    provider_name, _, name = model_id.partition("/")
    if not (row := _usable().filter(provider__name=provider_name, name=name).first()):
        raise ModelNotFound(model_id)
    return Model(
        name=row.name,
        label=row.label,
        calls_tools=row.calls_tools,
        context_window=row.context_window,
        max_output_tokens=row.max_output_tokens,
        adaptive_thinking=row.adaptive_thinking,
        upstream=upstream_of(row.provider),
    )


def _as_json(provider_name: str, model: ProviderModel | Model, pricing: JsonObject | None) -> JsonObject:
    return {
        "id": f"{provider_name}/{model.name}",
        "name": model.label or model.name,
        "provider": provider_name,
        "stand_in": provider_name == kinds.LOOPBACK,
        "capabilities": {
            "tools": model.calls_tools,
            "context_window": model.context_window,
            "pricing": pricing,
        },
    }


_models = config.Cached(_load)
