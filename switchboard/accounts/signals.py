"""Makes a sign-out, a deactivation or a change of rights reach open sockets and cached tokens."""

from typing import Any

from django.contrib.auth.signals import user_logged_out
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.http import HttpRequest

from switchboard.accounts.models import ApiToken, User
from switchboard.accounts.tokens import digest_of
from switchboard.core import bus, config


@receiver([post_save, post_delete], sender=User)
def user_changed(created: bool = False, update_fields: frozenset[str] | None = None, **_: Any) -> None:
    if not created and update_fields != frozenset({"last_login"}):
        config.changed()


@receiver(post_delete, sender=ApiToken)
def token_deleted(**_: Any) -> None:
    config.changed()


@receiver(user_logged_out)
def user_signed_out(request: HttpRequest, user: User | None, **_: Any) -> None:
    if user and (key := request.session.session_key):
        bus.publish_on_commit(bus.user_topic(user.pk), {"type": "signed.out", "session": digest_of(key)})
