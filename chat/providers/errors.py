"""What can go wrong with a provider, in words for the person who asked."""

import math
import re
from datetime import datetime
from enum import Enum, auto
from typing import Any, ClassVar

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chat.providers.upstream import Model, Upstream
from switchboard.core.errors import SwitchboardError
from switchboard.core.jsonio import clean_text

MAX_QUOTE_CHARACTERS = 600
# A shorter key is a placeholder such as "none", and masking it would only garble the sentence.
MIN_SECRET_CHARACTERS = 6


class ModelNotFound(SwitchboardError):
    code = "model_not_found"
    status = 404

    def __init__(self, model_id: str) -> None:
        message = _("There is no model “{model}”. Choose one from the list of models.")
        super().__init__(message.format(model=model_id[:200]))


class Unsupported(SwitchboardError):
    status = 400


class CannotSeeImages(Unsupported):
    code = "unsupported_content"

    def __init__(self, model: Model) -> None:
        message = _("{model} cannot see images. Choose a model that can, or leave the images out.")
        super().__init__(message.format(model=model.id))


class UnsupportedEffort(Unsupported):
    code = "unsupported_parameter"

    def __init__(self, model: Model, effort: str) -> None:
        if model.efforts:
            message = _("{model} has no reasoning effort “{effort}”. Choose one of: {efforts}.")
        else:
            message = _("{model} has no reasoning effort. Unset it, or choose another model.")
        super().__init__(
            message.format(model=model.id, effort=effort[:20], efforts=", ".join(model.efforts or ()))
        )


class UnsupportedOption(Unsupported):
    code = "unsupported_parameter"

    def __init__(self, model: Model, option: str) -> None:
        message = _("{model} has no option “{option}”. Leave it out, or choose another model.")
        super().__init__(message.format(model=model.id, option=option))


class Remedy(Enum):
    """The nearest thing that might not fail in the same way."""

    ANOTHER_KEY = auto()
    ANOTHER_MODEL = auto()
    NONE = auto()


class ProviderError(SwitchboardError):
    code = "provider_error"
    status = 502
    summary: ClassVar[str] = gettext_noop("{name} failed to answer. Try again, or choose another model.")
    remedy = Remedy.ANOTHER_KEY
    # The same request may succeed in a moment.
    is_transient = True

    def __init__(self, upstream: Upstream, said: str = "") -> None:
        self.upstream_status: int | None = None
        self.resets_at: datetime | None = None
        # The limit is known to hold for every model of the account.
        self.is_account_wide = False
        # The error as it was sent, for a kind that knows more of its fields. It may hold the key.
        self.detail: Any = None
        self.said = _quotable(said, upstream.key)
        quote = " " + _("It said: {said}").format(said=self.said) if self.said else ""
        super().__init__(_(self.summary).format(name=upstream.name) + quote)

    @property
    def retry_after(self) -> str | None:
        """As the HTTP header has it."""
        if not self.resets_at:
            return None
        return str(max(0, math.ceil((self.resets_at - timezone.now()).total_seconds())))


class Unreachable(ProviderError):
    code = "provider_unreachable"
    summary = gettext_noop("{name} cannot be reached.")
    remedy = Remedy.ANOTHER_MODEL

    def __init__(self, upstream: Upstream, cause: str) -> None:
        super().__init__(upstream)
        self.message = f"{self.message} {cause}"


class TimedOut(ProviderError):
    code = "provider_timeout"
    status = 504
    summary = gettext_noop("{name} sent nothing for too long, so the request timed out. Try again.")
    # Nobody would wait that long twice.
    remedy, is_transient = Remedy.ANOTHER_MODEL, False


class GatewayTimedOut(TimedOut):
    remedy, is_transient = Remedy.ANOTHER_KEY, True


class CutOff(ProviderError):
    code = "provider_incomplete"
    summary = gettext_noop("{name} closed the connection before the answer was complete. Try again.")


class Unintelligible(ProviderError):
    code = "provider_bad_response"
    summary = gettext_noop(
        "{name} sent something other than a model's answer. An admin should check its address."
    )
    remedy, is_transient = Remedy.ANOTHER_MODEL, False


class Endless(Unintelligible):
    summary = gettext_noop("{name} sent more than the limit for one answer. Ask for less at a time.")


class KeyRefused(ProviderError):
    code = "provider_auth"
    summary = gettext_noop("{name} did not accept this server's API key. An admin must replace it.")
    is_transient = False


class Denied(KeyRefused):
    summary = gettext_noop(
        "{name} does not allow this with this server's API key. Choose another model, or ask an admin."
    )


class OutOfCredit(ProviderError):
    code = "provider_quota"
    summary = gettext_noop(
        "The account at {name} is out of credit. Choose another model, or ask an admin to top it up."
    )
    is_transient = False


class RateLimited(ProviderError):
    code = "provider_rate_limited"
    status = 429
    summary = gettext_noop("{name} is limiting requests. Wait a moment and try again.")


class Busy(ProviderError):
    code = "provider_busy"
    status = 503
    summary = gettext_noop("{name} is overloaded. Wait a moment or choose another model.")


class Rejected(ProviderError):
    code = "provider_rejected"
    status = 400
    summary = gettext_noop("{name} refused the request.")
    remedy, is_transient = Remedy.NONE, False


class NotServed(Rejected):
    summary = gettext_noop("{name} does not serve this model. Choose another.")
    remedy = Remedy.ANOTHER_MODEL


class ToolsUnsupported(Rejected):
    summary = gettext_noop("This model at {name} cannot call tools.")


class TooLong(Rejected):
    # OpenAI's own code, on which clients shorten their history.
    code = "context_length_exceeded"
    summary = gettext_noop(
        "The conversation is too long for this model at {name}. Shorten it, or choose a larger model."
    )
    remedy = Remedy.ANOTHER_MODEL


_BY_STATUS: dict[int, type[ProviderError]] = {
    401: KeyRefused,
    402: OutOfCredit,
    403: Denied,
    404: NotServed,
    408: GatewayTimedOut,
    413: TooLong,
    429: RateLimited,
    503: Busy,
    504: GatewayTimedOut,
    529: Busy,
}
# Providers disagree on the status for these, and an error inside a stream has none.
_ABOUT_THE_KEY: dict[str, type[ProviderError]] = {
    r"insufficient_quota|billing_error|credit balance is too low": OutOfCredit,
    r"rate_limit": RateLimited,
    r"authentication_error|invalid_api_key|API key not valid|pass a valid API key": KeyRefused,
}
NO_TOOLS = re.compile(
    r"does not support tools|--enable-auto-tool-choice|tools param requires|support tool use"
)
# In turn: OpenAI and Groq, llama.cpp, vLLM and OpenRouter, Anthropic, Gemini, xAI, and LM Studio.
_TOO_LONG = (
    "context_length_exceeded",
    "exceed_context_size",
    "maximum context length",
    "prompt is too long",
    "exceeds the maximum number of tokens",
    "maximum prompt length",
    "greater than the context length",
)
_ABOUT_THE_REQUEST: dict[str, type[ProviderError]] = {
    r"overloaded_error": Busy,
    "|".join(_TOO_LONG): TooLong,
    NO_TOOLS.pattern: ToolsUnsupported,
}
_STATUSES_ABOUT_THE_KEY = (401, 402, 403, 429)
# What Anthropic and Gemini send as a 400. A message that names a field has a colon or quotes.
_SENTENCES_ABOUT_THE_KEY = re.compile(
    r"(Your credit balance is too low|API key not valid|Please pass a valid API key)[^:'\"`]*"
)


def reported(upstream: Upstream, body: Any, status: int | None = None) -> ProviderError:
    """Translate an error body, from an HTTP status or from within a stream."""
    detail = _innermost(body)
    said = _words_of(detail)
    labels = ""
    if isinstance(detail, dict):
        labels = f"{detail.get('type')} {detail.get('code')}"
        if status is None and isinstance(detail.get("code"), int):
            status = detail["code"]
    # Other messages may quote the request, with whose words one user could put everyone's keys out of use.
    is_about_key = status in _STATUSES_ABOUT_THE_KEY or _SENTENCES_ABOUT_THE_KEY.fullmatch(said)
    whole = f"{labels} {said}"
    kind = _worded(_ABOUT_THE_KEY, whole if is_about_key else labels) or _worded(_ABOUT_THE_REQUEST, whole)
    by_range = Rejected if status and 400 <= status < 500 else ProviderError
    error = (kind or _BY_STATUS.get(status or 0, by_range))(upstream, said or f"HTTP {status}" * bool(status))
    error.upstream_status, error.detail = status, body
    return error


def _worded(kinds: dict[str, type[ProviderError]], text: str) -> type[ProviderError] | None:
    return next((kind for words, kind in kinds.items() if re.search(words, text)), None)


def _innermost(body: Any) -> Any:
    if isinstance(body, list) and body:
        body = body[0]
    while isinstance(body, dict) and body.get("error") and not body.get("message"):
        body = body["error"]
    return body


def _words_of(detail: Any) -> str:
    if isinstance(detail, dict):
        # OpenRouter says only "Provider returned error", and keeps the reason here.
        metadata = detail.get("metadata")
        reason = metadata.get("raw", "") if isinstance(metadata, dict) else ""
        return f"{detail.get('message') or detail.get('detail') or detail} {reason}"
    text = str(detail or "")
    if text.lstrip().startswith("<"):
        title = re.search(r"<title>([^<]*)", text, re.IGNORECASE)
        return title[1] if title else ""
    return text


def _quotable(said: str, key: str) -> str:
    said = clean_text(said)
    if len(key) >= MIN_SECRET_CHARACTERS:
        said = said.replace(key, "[key]")
    # Providers echo a wrong key with its middle starred out.
    said = re.sub(r"[\w-]*\*{4,}[\w-]*", "[key]", said[: MAX_QUOTE_CHARACTERS * 2])
    return " ".join(said.split())[:MAX_QUOTE_CHARACTERS]
