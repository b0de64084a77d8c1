"""Failures that a caller is told about: a stable code, an HTTP status and a plain sentence."""

from typing import TypedDict

from django.utils.translation import gettext, gettext_noop


class ErrorBody(TypedDict):
    code: str
    message: str


class SwitchboardError(Exception):
    code = "server_error"
    status = 500
    message = gettext_noop("Something went wrong on the server. Its log has the details.")

    def __init__(self, message: str | None = None) -> None:
        self.message = message or gettext(self.message)
        super().__init__(self.message)

    def http_headers(self) -> dict[str, str]:
        return {"www-authenticate": "Bearer"} if self.status == 401 else {}

    def body(self) -> ErrorBody:
        return {"code": self.code, "message": self.message}


class Invalid(SwitchboardError):
    code = "invalid_request"
    status = 400


class InvalidJson(Invalid):
    code = "invalid_json"


class NotAuthenticated(SwitchboardError):
    code = "not_authenticated"
    status = 401
    message = gettext_noop("Sign in, or send a valid API token as 'Authorization: Bearer TOKEN'.")


class Forbidden(SwitchboardError):
    code = "forbidden"
    status = 403


class NotFound(SwitchboardError):
    code = "not_found"
    status = 404

    def __init__(self, what: str) -> None:
        # `make messages` lists the whole sentence for each literal `what`.
        super().__init__(gettext(f"There is no such {what}."))


class Gone(SwitchboardError):
    code = "not_found"
    status = 404
    message = gettext_noop("Something that this needs has just been deleted.")


class MethodNotAllowed(SwitchboardError):
    code = "method_not_allowed"
    status = 405


class Conflict(SwitchboardError):
    code = "conflict"
    status = 409


class BadGateway(SwitchboardError):
    code = "bad_gateway"
    status = 502


class TooLarge(SwitchboardError):
    code = "too_large"
    status = 413


class TooManyAtOnce(SwitchboardError):
    code = "too_many_at_once"
    status = 429


class RateLimited(SwitchboardError):
    code = "rate_limited"
    status = 429

    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds

    def http_headers(self) -> dict[str, str]:
        return {"retry-after": str(self.seconds)}


class Unavailable(SwitchboardError):
    """The same request is safe to send again in a moment."""

    code = "unavailable"
    status = 503
    message = gettext_noop("The server is restarting. Try again in a moment.")
