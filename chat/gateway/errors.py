from django.utils.translation import gettext as _

from switchboard.core.errors import Invalid


class BadParameter(Invalid):
    def __init__(self, param: str, problem: str) -> None:
        super().__init__(f"{param}: {problem}")
        self.param = param


class Untranslatable(BadParameter):
    code = "unsupported_parameter"

    def __init__(self, param: str) -> None:
        super().__init__(
            param, _("This model's provider has no equivalent. Leave it out, or choose another model.")
        )
