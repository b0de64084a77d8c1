"""Which account an identity belongs to, and what its groups give it."""

from typing import Any

from allauth.account.adapter import get_adapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from django.conf import settings
from django.contrib.auth.models import Group
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest
from django.utils.translation import gettext as _

from switchboard.accounts.models import ProvidedRights, User
from switchboard.core import config

Claims = dict[str, Any]


@transaction.atomic
def admit(request: HttpRequest, login: SocialLogin) -> bool:
    """Give the login its account. Someone who is refused loses what their groups once gave them."""
    claims = _claims(login.account.extra_data)
    names, allowed = _group_names(claims), settings.OIDC_ALLOWED_GROUPS
    if allowed and names.isdisjoint([*allowed, *settings.OIDC_ADMIN_GROUPS]):
        if login.is_existing:
            _provide(User.objects.get(pk=login.account.user_id), set())
        return False
    if not login.is_existing:
        address = _verified_address(claims)
        login.user = login.account.user = _owner_of(address) or _new_user(claims, address)
        login.account.save()
    _provide(login.account.user, names)
    return True


def _claims(answers: dict[str, Claims]) -> Claims:
    """Providers differ in which of the two has the groups."""
    token, userinfo = answers.get("id_token", {}), answers["userinfo"]
    if token.get("sub") != userinfo["sub"]:
        raise PermissionDenied(
            _("The ID token is missing, or is not about the same person as the user info.")
        )
    claims = token | userinfo
    if claims.get("email") != token.get("email"):
        # What the token says is about another address.
        claims["email_verified"] = userinfo.get("email_verified")
    return claims


def _group_names(claims: Claims) -> set[str]:
    found: Any = claims
    path = settings.OIDC_GROUPS_CLAIM
    for step in [path] if path in claims else path.split("."):
        found = found.get(step) if isinstance(found, dict) else None
    listed = found if isinstance(found, list | dict) else [found]
    return {name for name in listed if isinstance(name, str)}


def _verified_address(claims: Claims) -> str:
    """No other is kept, since an address decides who gets an account and its reset links."""
    address = claims.get("email") if claims.get("email_verified") in (True, "true") else None
    return address if isinstance(address, str) and len(address) <= 254 else ""


def _owner_of(address: str) -> User | None:
    # Beyond ASCII, a database may take two different letters for the same.
    if not (address and address.isascii()):
        return None
    linked = SocialAccount.objects.filter(provider=settings.OIDC_ISSUER).values("user")
    users = User.objects.filter(email__iexact=address).exclude(pk__in=linked)[:2]
    return users[0] if len(users) == 1 else None


def _new_user(claims: Claims, address: str) -> User:
    def text(claim: str) -> str:
        return str(claims.get(claim) or "")[:150]

    name = get_adapter().generate_unique_username(
        [*map(text, ("preferred_username", "email", "name")), "user"]
    )
    return User.objects.create_user(
        name, address, first_name=text("given_name"), last_name=text("family_name")
    )


def _provide(user: User, names: set[str]) -> None:
    provided, _unused = ProvidedRights.objects.get_or_create(user=user)
    due, held, given = _groups_for(names), set(user.groups.all()), set(provided.groups.all())
    by_hand = held - given
    provided.groups.set(due - by_hand)
    if by_hand | due != held:
        user.groups.set(by_hand | due)
        config.changed()
    is_admin = not names.isdisjoint(settings.OIDC_ADMIN_GROUPS)
    is_admin_by_hand = user.is_superuser and not provided.is_admin
    if not is_admin_by_hand and (user.is_superuser, provided.is_admin) != (is_admin, is_admin):
        user.is_staff = user.is_superuser = provided.is_admin = is_admin
        user.save(update_fields=["is_staff", "is_superuser"])
        provided.save()


def _groups_for(names: set[str]) -> set[Group]:
    """A directory may have thousands of groups, so only those that the map names are made here."""
    renames = settings.OIDC_GROUP_MAP
    mapped = {Group.objects.get_or_create(name=ours)[0] for theirs, ours in renames if theirs in names}
    return mapped if renames else set(Group.objects.filter(name__in=names))
