from switchboard.accounts.models import User
from switchboard.core.errors import Invalid


def user_named(name: str) -> User:
    """For commands. As at sign-in, case does not matter."""
    users = User.objects.filter(username=name) or User.objects.filter(username__iexact=name)
    if not users:
        raise Invalid(f"There is no user named {name}.")
    return users[0]
