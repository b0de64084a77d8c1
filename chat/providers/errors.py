"""What can go wrong with a provider, in words for the person who asked."""

import re
from typing import Any, ClassVar

from chat.providers.upstream import Upstream
from switchboard.core.errors import SwitchboardError
from switchboard.core.jsonio import clean_text

MAX_QUOTE_CHARACTERS = 600
# A shorter key is a placeholder such as "none", and masking it would only garble the sentence.
MIN_SECRET_CHARACTERS = 6


class ModelNotFound(SwitchboardError):
    code = "model_not_found"
    status = 404

    def __init__(self, model_id: str) -> None:
        super().__init__(f"There is no model “{model_id[:200]}”. Choose one from the list of models.")


class ProviderError(SwitchboardError):
    code = "provider_error"
    status = 502
    summary: ClassVar[str] = "{name} failed to answer."

    def __init__(self, upstream: Upstream, said: str = "") -> None:
        self.upstream_status: int | None = None
        self.retry_after: str | None = None
        self.said = _quotable(said, upstream.key)
        quote = f" It said: {self.said}" if self.said else ""
        super().__init__(self.summary.format(name=upstream.name) + quote)


class Unreachable(ProviderError):
    code = "provider_unreachable"
    summary = "{name} cannot be reached."

    def __init__(self, upstream: Upstream, cause: str) -> None:
        super().__init__(upstream)
        self.message = f"{self.message} {cause}"


class TimedOut(ProviderError):
    code = "provider_timeout"
    status = 504
    summary = "{name} sent nothing for too long, so the request timed out. Try again."


class CutOff(ProviderError):
    code = "provider_incomplete"
    summary = "{name} closed the connection before the answer was complete. Try again."


class Unintelligible(ProviderError):
    code = "provider_bad_response"
    summary = "{name} sent something other than a model's answer."


class Endless(Unintelligible):
    summary = "{name} sent more than the limit for one answer."


class KeyRefused(ProviderError):
    code = "provider_auth"
    summary = "{name} did not accept this server's API key."


class Denied(KeyRefused):
    summary = "{name} does not allow this with this server's API key."


class OutOfCredit(ProviderError):
    code = "provider_quota"
    summary = "The account at {name} is out of credit."


class RateLimited(ProviderError):
    code = "provider_rate_limited"
    status = 429
    summary = "{name} is limiting requests. Wait a moment and try again."


class Busy(ProviderError):
    code = "provider_busy"
    status = 503
    summary = "{name} is overloaded. Wait a moment or choose another model."


class Rejected(ProviderError):
    code = "provider_rejected"
    status = 400
    summary = "{name} refused the request."


class ToolsUnsupported(Rejected):
    summary = "This model at {name} cannot call tools."


class TooLong(Rejected):
    # OpenAI's own code, on which clients shorten their history.
    code = "context_length_exceeded"
    summary = "The conversation is too long for this model at {name}."


_BY_STATUS: dict[int, type[ProviderError]] = {
    401: KeyRefused,
    402: OutOfCredit,
    403: Denied,
    408: TimedOut,
    429: RateLimited,
    503: Busy,
    504: TimedOut,
    529: Busy,
}
# Providers disagree on the status for these, and an error inside a stream has none.
_BY_WORDING: dict[str, type[ProviderError]] = {
    r"insufficient_quota|billing_error|credit balance is too low": OutOfCredit,
    r"rate_limit": RateLimited,
    r"overloaded_error": Busy,
    r"authentication_error|invalid_api_key|API key not valid|pass a valid API key": KeyRefused,
    r"context_length_exceeded|exceed_context_size|maximum context length|prompt is too long": TooLong,
    r"does not support tools|--enable-auto-tool-choice|tools param requires|support tool use": (
        ToolsUnsupported
    ),
}


def reported(upstream: Upstream, body: Any, status: int | None = None) -> ProviderError:
    """Translate an error body, from an HTTP status or from within a stream."""
    detail = _innermost(body)
    said = _words_of(detail)
    labels = ""
    if isinstance(detail, dict):
        labels = f"{detail.get('type')} {detail.get('code')}"
        if status is None and isinstance(detail.get("code"), int):
            status = detail["code"]
    kind = next((kind for words, kind in _BY_WORDING.items() if re.search(words, f"{labels} {said}")), None)
    by_range = Rejected if status and 400 <= status < 500 else ProviderError
    error = (kind or _BY_STATUS.get(status or 0, by_range))(upstream, said or f"HTTP {status}" * bool(status))
    error.upstream_status = status
    return error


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
