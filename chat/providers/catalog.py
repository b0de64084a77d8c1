"""The models that can be asked. They are read from the database, so nothing here waits for a provider."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from uuid import UUID

from django.db import connection
from django.db.models import F, Q, QuerySet, prefetch_related_objects

from chat.models import Persona, Provider, ProviderKey, ProviderModel
from chat.models.personas import PERSONA_PREFIX
from chat.providers import keys, kinds, prices, upstream
from chat.providers.access import Audience, groups_of
from chat.providers.errors import ModelNotFound
from chat.providers.patterns import names_model
from chat.providers.presets import preset_for
from chat.providers.upstream import Model, Rates, Upstream
from switchboard.core import config, db, secrets
from switchboard.core.jsonio import JsonObject

__all__ = ["ECHO", "Model", "chain_for", "list_models", "pool_of", "resolve", "store_prices", "warm_up"]

ECHO = Model(
    name="echo",
    label="Loopback (not a language model)",
    upstream=Upstream(
        name=kinds.LOOPBACK, kind=kinds.LOOPBACK, base_url="", preset=preset_for("", kinds.LOOPBACK)
    ),
)


@dataclass(frozen=True, slots=True)
class Offer:
    model: Model
    audience: Audience = field(default_factory=Audience)
    pricing: JsonObject | None = None


async def resolve(user_id: UUID, model_id: str, *, for_embeddings: bool = False) -> Model:
    """A model that is hidden, or not for this user, looks exactly like a missing one."""
    if model_id.startswith(PERSONA_PREFIX) and not for_embeddings:
        return await _resolve_persona(user_id, model_id)
    offer = await _offers.get(model_id)
    # Few lists say which models embed, so any model may be asked to.
    if (offer.model.is_embedding and not for_embeddings) or not await offer.audience.admits(user_id):
        raise ModelNotFound(model_id)
    return offer.model


async def chain_for(user_id: UUID, model: Model) -> list[Model]:
    """The model, and those of its fallbacks that this user could also ask by name."""
    chain = {model.id: model}
    for model_id in model.fallbacks:
        with suppress(ModelNotFound, secrets.UnreadableSecret):
            chain.setdefault(model_id, await resolve(user_id, model_id))
    return list(chain.values())


def list_models(user_id: UUID, *, with_embeddings: bool = False) -> list[JsonObject]:
    groups = groups_of(user_id)
    listed = {
        offer.model.id: _as_json(offer)
        for offer in _arranged(_all_offers(config.epoch()))
        if offer.audience.has(user_id, groups) and (with_embeddings or not offer.model.is_embedding)
    }
    personas = [
        _persona_json(persona, listed[persona.model])
        for persona in personas_for(user_id).order_by("name")
        if persona.model in listed
    ]
    return [*listed.values(), *personas]


def personas_for(user_id: UUID) -> QuerySet[Persona]:
    # Someone who has left a group no longer writes its instructions.
    may_share = Q(group__user=F("persona__user")) | Q(persona__user__is_superuser=True)
    shared = Persona.groups.through.objects.filter(group__user=user_id).filter(may_share).values("persona")
    return Persona.objects.filter(Q(user=user_id) | Q(pk__in=shared))


def upstream_of(provider: Provider, key: ProviderKey | None = None) -> Upstream:
    secret = secrets.decrypt(key.encrypted) if key else ""
    return Upstream(
        name=provider.name,
        kind=provider.kind,
        base_url=provider.base_url,
        preset=preset_for(provider.preset, provider.kind),
        options=provider.options,
        sole_user_id=provider.sole_user_id,
        key=secret,
        fingerprint=keys.fingerprint(provider.base_url, secret),
    )


def pool_of(provider: Provider, model_name: str = "") -> tuple[Upstream, ...]:
    """Keys with a rule for this model come first, then the pinned one, then the rest in their order."""
    rows = sorted(
        provider.keys.all(),
        key=lambda key: (not names_model(key.model_patterns, model_name), not key.is_pinned),
    )
    return tuple(upstream_of(provider, key) for key in rows) or (upstream_of(provider),)


def store_prices(provider: Provider) -> None:
    keyless = upstream_of(provider)
    changed = []
    for pk, name, stored in provider.models.values_list("pk", "name", "pricing"):
        if (pricing := prices.listed_for(keyless, name)) != stored:
            changed.append(ProviderModel(pk=pk, pricing=pricing))
    if ProviderModel.objects.bulk_update(changed, ["pricing"]):
        config.changed()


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


async def _resolve_persona(user_id: UUID, model_id: str) -> Model:
    found = personas_for(user_id).filter(slug=model_id.removeprefix(PERSONA_PREFIX))
    if not (row := await db.read(found.first)) or row.model.startswith(PERSONA_PREFIX):
        raise ModelNotFound(model_id)
    persona = upstream.Persona(
        id=model_id, system_prompt=row.system_prompt, parameters=row.parameters, tools=row.tools
    )
    return replace(await resolve(user_id, row.model), persona=persona)


def on_offer(rows: QuerySet[ProviderModel]) -> Iterable[ProviderModel]:
    rows = rows.filter(provider__is_enabled=True, is_hidden=False, is_withdrawn=False)
    rows = rows.prefetch_related("provider__groups")
    prefetch_related_objects([row for row in rows if row.is_restricted], "groups")
    for row in rows:
        if not row.provider.allowed_models.strip() or names_model(row.provider.allowed_models, row.name):
            yield row


@lru_cache(1)
def _all_offers(epoch: object) -> list[Offer]:
    """Without their keys, which a list has no need to decrypt."""
    rows = ProviderModel.objects.exclude(provider__kind=kinds.LOOPBACK)
    offers = [
        _offer(row, (upstream_of(row.provider),))
        for row in on_offer(rows.order_by("provider__created_at", "position"))
    ]
    with suppress(ModelNotFound):
        offers.append(_load(ECHO.id))
    return offers


def _arranged(offers: list[Offer]) -> Iterable[Offer]:
    for (_, kind), group in groupby(
        offers, lambda each: (each.model.upstream.name, each.model.upstream.kind)
    ):
        by_name = {offer.model.name: offer for offer in group}
        models = kinds.traits_of(kind).arranged([offer.model for offer in by_name.values()])
        yield from (by_name[model.name] for model in models)


def _load(model_id: str) -> Offer:
    provider_name, _, name = model_id.partition("/")
    rows = ProviderModel.objects.filter(provider__name=provider_name, name=name)
    for row in on_offer(rows):
        fallbacks = tuple(map(str, row.fallbacks.select_related("substitute__provider")))
        return _offer(row, pool_of(row.provider, name), fallbacks)
    # Loopback needs no rows. It has them once an admin has opened the lists where it can be hidden.
    if model_id == ECHO.id and not rows.exists():
        return Offer(ECHO)
    raise ModelNotFound(model_id)


def _offer(row: ProviderModel, pool: tuple[Upstream, ...], fallbacks: tuple[str, ...] = ()) -> Offer:
    efforts = row.efforts if row.efforts_override is None else row.efforts_override
    rates = None
    if row.input_price is not None:
        rates = Rates(row.input_price, row.output_price or Decimal(0), row.cached_input_price)
    model = Model(
        name=row.name,
        label=row.label,
        calls_tools=row.calls_tools,
        context_window=row.context_window_override or row.context_window,
        max_output_tokens=row.max_output_tokens,
        adaptive_thinking=row.adaptive_thinking,
        sees_images=row.sees_images if row.sees_images_override is None else row.sees_images_override,
        efforts=None if efforts is None else tuple(efforts),
        is_embedding=row.is_embedding,
        details=row.details,
        upstream=pool[0],
        pool=pool,
        fallbacks=fallbacks,
        rates=rates,
    )
    return Offer(model, Audience.of(row), row.pricing)


def _as_json(offer: Offer) -> JsonObject:
    model, flat = offer.model, prices.flat_price_for(offer.model)
    return {
        "id": model.id,
        "name": model.label or model.name,
        "provider": model.upstream.name,
        "stand_in": model.upstream.kind == kinds.LOOPBACK,
        "notes": kinds.traits_of(model.upstream.kind).notes(model),
        "persona": None,
        "capabilities": {
            "tools": model.calls_tools,
            "vision": model.sees_images,
            "efforts": model.efforts,
            "embeddings": model.is_embedding,
            "context_window": model.context_window,
            "pricing": flat.per_million() if flat else offer.pricing,
        },
    }


def _persona_json(persona: Persona, model: JsonObject) -> JsonObject:
    about = {"model": persona.model, "description": persona.description}
    return {**model, "id": persona.model_id, "name": persona.name, "persona": about}


_offers = config.Cached(_load)
