"""Adding and changing providers, for the API, the admin and the command alike."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chat.models import Provider, ProviderModel
from chat.models.providers import NAME_PATTERN, NAME_RULE
from chat.providers import catalog, choices, errors, kinds, pasted, pool, prices
from chat.providers.discovery import MAX_NAME_CHARACTERS, SetupFailed, discover
from chat.providers.presets import PRESETS, Preset, preset_at, preset_for
from chat.providers.upstream import Listing, Model, Upstream
from switchboard.core import config
from switchboard.core.errors import Conflict, Invalid, NotFound
from switchboard.core.jsonio import JsonObject

# Providers list these among their chat models. They start hidden.
NOT_FOR_CHAT = re.compile(
    r"rerank|moderation|whisper|transcribe|realtime|\btts\b|dall-e|gpt-image|imagen-|\bveo-|\bsora\b"
    r"|^(davinci|babbage)-"
)
ABOUT_THE_KEY = (errors.KeyRefused.code, errors.RateLimited.code, errors.OutOfCredit.code)
# What a refresh overwrites. The other columns hold admins' choices.
FACTS = [
    "label",
    "context_window",
    "max_output_tokens",
    "adaptive_thinking",
    "sees_images",
    "efforts",
    "details",
    "pricing",
    "position",
    "is_withdrawn",
]


@dataclass(frozen=True, slots=True)
class Tested:
    """A provider that has answered, and is ready to be saved."""

    upstream: Upstream
    keys: Sequence[str]
    listings: Sequence[Listing]
    named: Sequence[str]


def add_provider(
    name: str,
    *,
    preset: str = "",
    kind: str = "",
    base_url: str = "",
    keys: Sequence[str] = (),
    models: Sequence[str] = (),
    allowed_models: str = "",
    options: JsonObject | None = None,
    sole_user: str = "",
    import_key: bool = False,
) -> Provider:
    check_name(name := name.strip())
    tested = try_provider(
        name,
        preset=preset,
        kind=kind,
        base_url=base_url,
        keys=keys,
        models=models,
        options=options,
        sole_user_id=choices.user_named(sole_user),
        import_key=import_key,
    )
    try:
        return save_provider(Provider(allowed_models=allowed_models), tested)
    except IntegrityError:
        raise _taken(name) from None


def provider_with(pk: UUID) -> Provider:
    if found := Provider.objects.exclude(kind=kinds.LOOPBACK).filter(pk=pk).first():
        return found
    raise NotFound("provider")


def check_name(name: str, own_id: UUID | None = None) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise Invalid(f"name: {_(NAME_RULE)}")
    namesakes = Provider.objects.filter(name__iexact=name).values_list("pk", flat=True)
    if name.lower() == kinds.LOOPBACK or set(namesakes) - {own_id}:
        raise _taken(name)


def try_provider(
    name: str,
    *,
    preset: str,
    kind: str,
    base_url: str,
    keys: Sequence[str],
    models: Sequence[str],
    options: JsonObject | None = None,
    sole_user_id: UUID | None = None,
    import_key: bool = False,
) -> Tested:
    """Make sense of what was entered, and ask the provider. Call it outside any transaction."""
    url = pasted.url_in(base_url) if base_url.strip() else ""
    chosen = _preset(preset, kind, url)
    if not (url := url or chosen.base_url):
        raise Invalid(_("{label} needs a base URL. {hint}").format(label=chosen.label, hint=chosen.advice))
    bases, options = pasted.bases_for(url, chosen), choices.options_in(chosen.kind, options or {})
    given = Upstream(
        name=name,
        kind=chosen.kind,
        base_url=bases[0],
        preset=chosen,
        options=options,
        sole_user_id=sole_user_id,
    )
    imported = choices.local_key_for(given) if import_key else ""
    keys = list(dict.fromkeys(filter(None, map(pasted.key_in, [*keys, imported]))))
    if chosen.needs_key and not keys:
        raise Invalid(_("{label} needs an API key. {hint}").format(label=chosen.label, hint=chosen.advice))
    named = list(dict.fromkeys(filter(None, [*map(str.strip, models), *pasted.deployments_in(base_url)])))
    if any(len(model) > MAX_NAME_CHARACTERS for model in named):
        raise Invalid(_("A model's name has at most {limit} characters.").format(limit=MAX_NAME_CHARACTERS))
    keyed = [replace(given, key=key) for key in keys or [""]]
    kinds.traits_of(chosen.kind).check(keyed[0])
    upstream, listings = _discover_with_any(keyed, bases, named)
    return Tested(upstream, keys, listings, named)


@transaction.atomic
def save_provider(provider: Provider, tested: Tested) -> Provider:
    upstream = tested.upstream
    provider.name, provider.kind = upstream.name, upstream.kind
    provider.base_url, provider.preset = upstream.base_url, upstream.preset.id
    provider.options, provider.sole_user_id = upstream.options, upstream.sole_user_id
    provider.save()
    pool.replace_keys(provider, tested.keys)
    _store_listings(provider, tested.listings)
    for name in tested.named:
        provider.models.update_or_create(name=name, defaults={"is_listed": False, "is_withdrawn": False})
    catalog.store_prices(provider)
    return provider


def choose(provider: Provider, options: JsonObject, *, has_key: bool) -> None:
    """Check and set its options, unsaved. The provider is not asked, so this works while it is down."""
    provider.options = choices.options_in(provider.kind, options)
    kinds.traits_of(provider.kind).check(replace(catalog.upstream_of(provider), key="stored" * has_key))


def refresh_models(provider: Provider) -> None:
    """A failure, or an empty list, changes nothing."""
    if provider.kind != kinds.LOOPBACK:
        _unused, listings = _discover_with_any(
            catalog.pool_of(provider), [provider.base_url], provider.named_models()
        )
        _store_listings(provider, listings)
        catalog.store_prices(provider)


@transaction.atomic
def set_hidden(models: QuerySet[ProviderModel], is_hidden: bool) -> int:
    config.changed()
    return models.update(is_hidden=is_hidden)


def stop_offering_tools(model: Model) -> None:
    ProviderModel.objects.filter(provider__name=model.upstream.name, name=model.name).update(
        calls_tools=False
    )
    config.changed()


def give_loopback_rows() -> None:
    provider, _unused = Provider.objects.get_or_create(name=kinds.LOOPBACK, defaults={"kind": kinds.LOOPBACK})
    provider.models.get_or_create(name=catalog.ECHO.name, defaults={"label": catalog.ECHO.label})


def _discover_with_any(
    keyed: Sequence[Upstream], bases: Sequence[str], named: Sequence[str]
) -> tuple[Upstream, list[Listing]]:
    """One account that works is enough, as it is for an answer."""
    for upstream in keyed:
        try:
            return discover([replace(upstream, base_url=base) for base in bases], named)
        except SetupFailed as failure:
            if upstream is keyed[-1] or failure.code not in ABOUT_THE_KEY:
                raise
    raise ValueError("There is always a key, if only a blank one.")


def _preset(preset_id: str, kind: str, url: str) -> Preset:
    if kind and kind not in kinds.KINDS:
        raise Invalid(_("kind: Choose one of {names}.").format(names=", ".join(kinds.KINDS)))
    if preset_id:
        if not (preset := PRESETS.get(preset_id)):
            raise Invalid(_("preset: Choose one of {names}.").format(names=", ".join(PRESETS)))
        if kind not in ("", preset.kind):
            raise Invalid(
                _("The {id} preset is of the {kind} kind. Leave out one of the two.").format(
                    id=preset.id, kind=preset.kind
                )
            )
        return preset
    if url:
        return preset_at(url, kind or None) or preset_for("", kind or "openai")
    if not kind:
        raise Invalid(_("Choose a preset, or give a base URL."))
    return PRESETS[kind]


@transaction.atomic
def _store_listings(provider: Provider, listings: Sequence[Listing]) -> None:
    """Admins' choices are kept, also for a model that leaves the list and comes back."""
    if not listings:
        return
    provider.models.filter(is_listed=True).update(is_withdrawn=True)
    keyless = catalog.upstream_of(provider)
    rows = [
        ProviderModel(
            provider=provider,
            position=position,
            pricing=prices.listed_for(keyless, listing.name),
            is_hidden=bool(NOT_FOR_CHAT.search(listing.name.lower())),
            **asdict(listing),
        )
        for position, listing in enumerate(listings)
    ]
    ProviderModel.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["provider", "name"], update_fields=FACTS
    )
    config.changed()


def _taken(name: str) -> Conflict:
    return Conflict(_("There is already a provider named “{name}”. Choose another name.").format(name=name))
