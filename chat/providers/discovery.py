"""Tests a provider's address and key, and fetches its models. These functions block."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from django.conf import settings
from django.utils.translation import gettext as _

from chat.providers import errors, kinds, prices
from chat.providers.upstream import Listing, Upstream
from switchboard.core.errors import Invalid

MAX_SECONDS = 20
MAX_PROBE_SECONDS = 3
MAX_NAME_CHARACTERS = 300
# For lists that give nothing but names.
EMBEDS = re.compile(r"embed|\bbge-|minilm|\be5-", re.IGNORECASE)
SEES_IMAGES = re.compile(
    r"\b(gpt-4o|gpt-4\.1|gpt-[5-9]|claude-(?!3-5-haiku)|gemini-|pixtral|llava)(?!.*(audio|search))|-vl\b|vision",
    re.IGNORECASE,
)


class SetupFailed(Invalid):
    """Keeps the cause's code, but is the admin's to put right."""

    def __init__(self, message: str, code: str = errors.Unintelligible.code) -> None:
        super().__init__(message)
        self.code = code


def discover(candidates: Sequence[Upstream], named: Sequence[str] = ()) -> tuple[Upstream, list[Listing]]:
    """Find which candidate address has the API. One that lists nothing will do if models were `named`."""
    from chat.providers.http import run_apart

    adapter = kinds.load(candidates[0].kind)
    upstream, listings = run_apart(_within_deadline(adapter, candidates, named))
    by_name = {each.name: each for each in listings if 0 < len(each.name) <= MAX_NAME_CHARACTERS}
    return upstream, [_with_known_window(upstream, _with_known_uses(listing)) for listing in by_name.values()]


async def _within_deadline(
    adapter: kinds.Adapter, candidates: Sequence[Upstream], named: Sequence[str]
) -> tuple[Upstream, list[Listing]]:
    try:
        async with asyncio.timeout(min(MAX_SECONDS, settings.PROVIDER_TIMEOUT)):
            upstream, listings = await _first_that_lists(adapter, candidates, named)
            await _check_key(adapter, upstream, named[0] if named else listings[0].name, bool(listings))
            return upstream, listings
    except TimeoutError:
        raise _explained(errors.TimedOut(candidates[0]), candidates[0]) from None
    except errors.ProviderError as error:
        raise _explained(error, candidates[0]) from None


async def _first_that_lists(
    adapter: kinds.Adapter, candidates: Sequence[Upstream], named: Sequence[str]
) -> tuple[Upstream, list[Listing]]:
    for upstream in candidates:
        try:
            listings = await adapter.list_models(upstream)
        except errors.ProviderError as error:
            if _is_no_list(error):
                continue
            raise
        if listings or named:
            return upstream, listings
        raise SetupFailed(
            _("{base_url} has no models. Load or deploy one first.").format(base_url=upstream.base_url),
            "no_models",
        )
    if named:
        return candidates[0], []
    raise SetupFailed(
        _(
            "{base_url} answered, but not with a list of models. Check the base URL. If this "
            "server has no list, name its models yourself. {hint}"
        )
        .format(base_url=candidates[0].base_url, hint=candidates[0].preset.advice)
        .rstrip()
    )


def _is_no_list(error: errors.ProviderError) -> bool:
    return isinstance(error, errors.Unintelligible) or error.upstream_status in (404, 405, 501)


async def _check_key(adapter: kinds.Adapter, upstream: Upstream, model: str, has_list: bool) -> None:
    """Where anyone may read the list, send a request with no messages: it is free, and needs the key."""
    if has_list and upstream.key:
        try:
            await adapter.list_models(replace(upstream, key=""))
        except errors.ProviderError:
            return
    try:
        # A wrong key is refused at once. A server that takes longer is busy, perhaps loading the model.
        with suppress(TimeoutError):
            async with asyncio.timeout(min(MAX_PROBE_SECONDS, settings.PROVIDER_TIMEOUT / 2)):
                (await adapter.post(upstream, {"model": model, "max_tokens": 1})).close()
    except errors.ProviderError as error:
        # Denied may be about this one model. Without a list, this is the only test of the address.
        if type(error) is errors.KeyRefused or (not has_list and error.upstream_status in (404, 405)):
            raise


def _explained(error: errors.ProviderError, upstream: Upstream) -> SetupFailed:
    url = upstream.base_url
    said = " " + _("It said: {said}").format(said=error.said) if error.said else ""
    match error:
        case errors.KeyRefused() if not upstream.key and error.upstream_status:
            message = f"{url} needs an API key.{said}"
        case errors.KeyRefused() if upstream.key:
            message = _(
                "{url} did not accept the API key. Check that it is whole and for this provider.{said}"
            ).format(url=url, said=said)
        case errors.TimedOut():
            message = _(
                "{url} did not answer in time. Check the address, and that the server is running."
            ).format(url=url)
        case _:
            message = _("{problem} (The address was {url}.)").format(problem=error.message, url=url)
    return SetupFailed(message, error.code)


def _with_known_uses(listing: Listing) -> Listing:
    if listing.is_embedding or EMBEDS.search(listing.name):
        return replace(listing, is_embedding=True)
    if listing.sees_images is None and SEES_IMAGES.search(listing.name):
        return replace(listing, sees_images=True)
    return listing


def _with_known_window(upstream: Upstream, listing: Listing) -> Listing:
    # Looked up in any case, so that the transaction which stores the prices need not search for them.
    if not (price := prices.look_up(upstream, listing.name)) or listing.context_window:
        return listing
    return replace(listing, context_window=price.info.context_window)
