from django.utils.translation import gettext as _

from switchboard.accounts.models import User
from switchboard.core.errors import Invalid


def user_named(name: str) -> User:
    """For commands. As at sign-in, case does not matter."""
    users = User.objects.filter(username=name) or User.objects.filter(username__iexact=name)
    if not users:
        raise Invalid(_("There is no user named {name}.").format(name=name))
    return users[0]
