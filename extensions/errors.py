from django.utils.translation import gettext as _

from switchboard.core.errors import Forbidden, Invalid


class InvalidPackage(Invalid):
    code = "invalid_package"


class InvalidSettings(Invalid):
    code = "invalid_settings"

    def __init__(self, problems: dict[str, str]) -> None:
        self.problems = problems
        super().__init__("; ".join(f"{name}: {problem}" for name, problem in problems.items()))


class ConsentRequired(Invalid):
    code = "consent_required"


class MissingPermission(Forbidden):
    code = "missing_permission"

    def __init__(self, extension: str, permission: str) -> None:
        super().__init__(
            _('{extension} needs the permission "{permission}".').format(
                extension=extension, permission=permission
            )
        )
