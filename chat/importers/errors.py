from pydantic import ValidationError

from switchboard.core.errors import Invalid, SwitchboardError


class Unreadable(Invalid):
    """A file, or the rest of one, cannot be imported."""

    code = "unreadable_export"


class Broken(Invalid):
    """One conversation cannot be imported. The others still can."""


def reason_for(error: SwitchboardError | ValidationError) -> str:
    if isinstance(error, SwitchboardError):
        return error.message
    first = error.errors(include_input=False)[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
