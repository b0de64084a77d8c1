"""Command Code's own errors, on every route."""

import re

from django.utils.translation import gettext_noop

from chat.providers import errors, resets
from chat.providers.upstream import Upstream


class UpgradeRequired(errors.Denied):
    code = "provider_upgrade_required"
    summary = gettext_noop(
        "The account at {name} is on a plan without the Provider API, such as Go. "
        "An admin must upgrade it, or add the key of another account."
    )


class NotInPlan(errors.Denied):
    code = "model_not_in_plan"
    summary = gettext_noop("The plan at {name} does not include this model. Choose one of a lower tier.")


class RouteRefused(errors.Rejected):
    """Final: no other key, retry or fallback goes around it."""

    code = "provider_route_refused"
    summary = gettext_noop(
        "{name} refused the use of its private route. "
        "An admin should turn that off before the account is banned."
    )


BY_WORDING: dict[str, type[errors.ProviderError]] = {
    r"proxy use": RouteRefused,
    r"upgrade_required": UpgradeRequired,
    r"model_not_in_plan": NotInPlan,
    r"premium_credits_exhausted|insufficient credits": errors.OutOfCredit,
}


def translated(
    upstream: Upstream, error: errors.ProviderError, *, on_private_route: bool = False
) -> errors.ProviderError:
    body = error.detail if isinstance(error.detail, dict) else {}
    # The code comes either inside the error or beside it.
    detail = body | (body["error"] if isinstance(body.get("error"), dict) else {})
    words = f"{detail.get('code')} {error.said}".lower()
    kind = next((kind for wording, kind in BY_WORDING.items() if re.search(wording, words)), None)
    if on_private_route and error.upstream_status == 403 and kind in (None, UpgradeRequired):
        kind = RouteRefused
    if kind:
        general, error = error, kind(upstream, error.said)
        error.upstream_status = general.upstream_status
    elif isinstance(limit := detail.get("rateLimit"), dict):
        error.is_account_wide = not limit.get("model")
        if type(reset := limit.get("reset")) in (int, float) and limit["reset"] > resets.EPOCH:
            error.resets_at = resets.from_number(float(reset or 0))
    if detail.get("isRetryable") is False:
        error.is_transient = False
    return error
