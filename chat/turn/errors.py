from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from switchboard.core.errors import Conflict, SwitchboardError


class IdInUse(Conflict):
    code = "id_in_use"
    message = gettext_noop("This id belongs to a different message. Send each new message with a new id.")


class Interrupted(SwitchboardError):
    code = "interrupted"
    message = gettext_noop("The server stopped before this answer was finished.")


class RoundLimit(SwitchboardError):
    code = "round_limit"

    def __init__(self, rounds: int) -> None:
        super().__init__(
            _("The model called tools for {rounds} rounds. Send a message to let it go on.").format(
                rounds=rounds
            )
        )


class CallLimit(SwitchboardError):
    code = "call_limit"

    def __init__(self, limit: int) -> None:
        super().__init__(
            _("The model made more than {limit} tool calls at once, so none was run.").format(limit=limit)
        )


class LeaseLost(Exception):
    """The answer was deleted, or another process has ended it. The turn may write no more."""
