"""The first admin account, made through a link that only whoever started the server has seen."""

from datetime import timedelta

from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.core import signing
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from switchboard.accounts.models import User
from switchboard.core import config

LINK_LIFETIME = timedelta(days=1)

_signer = signing.TimestampSigner(salt="setup", sep=".")


class AdminForm(UserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username"]


def setup_path() -> str | None:
    return None if User.objects.exists() else f"/setup?token={_signer.sign('admin')}"


def _is_open(token: str) -> bool:
    try:
        _signer.unsign(token, LINK_LIFETIME)
    except signing.BadSignature:
        return False
    return not User.objects.exists()


@transaction.atomic
def _create_first_admin(user: User) -> bool:
    # This write takes a lock, so of two racing forms only one finds no user.
    config.changed()
    if User.objects.exists():
        return False
    user.is_staff = user.is_superuser = True
    user.save()
    return True


@never_cache
@sensitive_post_parameters()
def setup(request: HttpRequest) -> HttpResponse:
    if _is_open(request.GET.get("token", "")):
        form = AdminForm(request.POST or None)
        if not form.is_valid():
            return render(request, "setup.html", {"form": form})
        if _create_first_admin(user := form.save(commit=False)):
            login(request, user)
            return redirect("page")
    return render(request, "setup_closed.html", status=403)
