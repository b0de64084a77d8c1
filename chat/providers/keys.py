"""Which keys are fit for use. Every process reads the same rows, at most a beat late."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from chat.models import KeyState, Setback
from chat.providers import errors
from chat.providers.upstream import Upstream
from switchboard.core import config, db

# How long a key stays behind the others when its provider names no time.
GUESSES = {
    Setback.RATE_LIMITED: timedelta(seconds=30),
    Setback.OUT_OF_CREDIT: timedelta(minutes=10),
    # Providers have outages that look like this, so a pool with no other key tries it again.
    Setback.REFUSED: timedelta(minutes=10),
}
SETBACKS: dict[type[errors.ProviderError], Setback] = {
    errors.RateLimited: Setback.RATE_LIMITED,
    errors.OutOfCredit: Setback.OUT_OF_CREDIT,
    errors.KeyRefused: Setback.REFUSED,
}

_states: dict[str, KeyState] = {}
_read_in: object = None
# The rows are not taken as the truth while this process has a change that they may lack.
_changes = _unsaved = 0


def fingerprint(base_url: str, key: str) -> str:
    server = urlsplit(base_url).netloc
    return salted_hmac("key state", f"{server} {key}", algorithm="sha256").hexdigest() if key else ""


async def usable(pool: Sequence[Upstream], model: str) -> list[Upstream]:
    """The keys to try, in order: those in good standing, then those that may have recovered."""
    if _read_in is not config.epoch():
        await beat()
    now = timezone.now()
    fit, doubtful = [], []
    for upstream in pool:
        state = _states.get(upstream.fingerprint)
        if not state or (state.until <= now and state.setback != Setback.REFUSED):
            fit.append(upstream)
        elif state.until <= now or not state.is_certain or state.model not in ("", model):
            doubtful.append(upstream)
    return fit + doubtful


def all_out(pool: Sequence[Upstream], said: str = "") -> errors.ProviderError:
    """Why no key is usable, and when the first returns."""
    states = [state for upstream in pool if (state := _states.get(upstream.fingerprint))]
    if not (resting := [state for state in states if state.setback != Setback.REFUSED]):
        return errors.KeyRefused(pool[0], said)
    first = min(resting, key=lambda state: state.until)
    kind = errors.RateLimited if first.setback == Setback.RATE_LIMITED else errors.OutOfCredit
    error = kind(pool[0], said)
    error.resets_at = first.until
    message = _("Every key of {name} has reached its limit. The first returns at {time} UTC.")
    summary = message.format(name=pool[0].name, time=_clock(first.until))
    error.message = f"{summary} {_('It said: {said}').format(said=error.said)}" if error.said else summary
    return error


async def failed(upstream: Upstream, model: str, error: errors.ProviderError) -> None:
    # Denied is about one model or feature, and says nothing against the key.
    if isinstance(error, errors.Denied) or not upstream.fingerprint:
        return
    if setback := next((each for kind, each in SETBACKS.items() if isinstance(error, kind)), None):
        resets_at = None if setback == Setback.REFUSED else error.resets_at
        state = KeyState(
            fingerprint=upstream.fingerprint,
            setback=setback,
            until=resets_at or timezone.now() + GUESSES[setback],
            is_certain=bool(resets_at) or setback == Setback.REFUSED,
            model=model if setback == Setback.RATE_LIMITED and not error.is_account_wide else "",
        )
        await set_state(upstream.fingerprint, state)


async def worked(upstream: Upstream) -> None:
    # A limit with a known end stands: this answer may have been admitted just before it.
    state = _states.get(upstream.fingerprint)
    if state and (state.until <= timezone.now() or not state.is_certain):
        await set_state(upstream.fingerprint, None)


def state_of(upstream: Upstream) -> KeyState | None:
    return _states.get(upstream.fingerprint)


async def set_state(key_fingerprint: str, state: KeyState | None) -> None:
    global _changes, _unsaved
    if state:
        _states[key_fingerprint] = state
    else:
        _states.pop(key_fingerprint, None)
    _changes, _unsaved = _changes + 1, _unsaved + 1
    try:
        await db.write(_store, key_fingerprint, state)
    finally:
        _changes, _unsaved = _changes + 1, _unsaved - 1


def revive(fingerprints: Iterable[str]) -> None:
    """For an admin, who has reason to think that these keys work again."""
    if KeyState.objects.filter(pk__in=list(fingerprints)).delete()[0]:
        config.changed()


async def beat() -> None:
    global _states, _read_in
    epoch, changes = config.epoch(), _changes
    stored = await db.read(KeyState.objects.in_bulk)
    if changes == _changes and not _unsaved:
        _states, _read_in = stored, epoch


def _store(key_fingerprint: str, state: KeyState | None) -> None:
    if state:
        fields = ["setback", "until", "is_certain", "model"]
        KeyState.objects.bulk_create(
            [state], update_conflicts=True, unique_fields=["fingerprint"], update_fields=fields
        )
    else:
        KeyState.objects.filter(pk=key_fingerprint).delete()


def _clock(moment: datetime) -> str:
    return f"{moment:%H:%M:%S}" if moment.date() == timezone.now().date() else f"{moment:%Y-%m-%d %H:%M}"
