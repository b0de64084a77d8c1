from datetime import date

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chat.models import Budget, Period
from switchboard.core.errors import SwitchboardError

USED_UP = {
    Period.DAY.value: gettext_noop("The daily budget of {limit} for {whom} is used up."),
    Period.MONTH.value: gettext_noop("The monthly budget of {limit} for {whom} is used up."),
}


class BudgetSpent(SwitchboardError):
    code = "budget_exceeded"
    # Not 429, on which clients try again at once.
    status = 402

    def __init__(self, budget: Budget, renews_on: date) -> None:
        used_up = _(USED_UP[budget.period]).format(limit=budget.worded(budget.limit), whom=_whom(budget))
        next_step = _("It renews on {day} at 00:00 UTC, or an admin can raise it.")
        super().__init__(f"{used_up} {next_step.format(day=renews_on.isoformat())}")


class BudgetBusy(SwitchboardError):
    code = "budget_reserved"
    status = 429

    def __init__(self) -> None:
        super().__init__(_("What is left of the budget is held by running answers. Try again when they end."))


class Unpriced(SwitchboardError):
    code = "model_unpriced"
    status = 403

    def __init__(self, model_id: str) -> None:
        message = _(
            "You have a budget in money, and {model} has no known price. "
            "Choose another model, or ask an admin to give it one, which may be zero."
        )
        super().__init__(message.format(model=model_id))


class Surcharged(SwitchboardError):
    code = "parameter_unpriced"
    status = 403

    def __init__(self, field: str) -> None:
        message = _(
            "You have a budget in money, and what “{field}” asks for has no known price. Leave it out."
        )
        super().__init__(message.format(field=field))


def _whom(budget: Budget) -> str:
    if budget.token_id:
        return _("this API token")
    if budget.user_id or budget.is_per_person:
        return _("your account")
    return _("the group “{name}”").format(name=budget.group) if budget.group else _("this server")
