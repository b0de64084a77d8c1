from typing import Any

from django.apps import AppConfig
from django.db.models.signals import m2m_changed, post_delete


class ExtensionsConfig(AppConfig):
    name = "extensions"

    def ready(self) -> None:
        from django.contrib.auth.models import Group

        from extensions.models import Extension
        from extensions.runtimes.sidecar import caches
        from switchboard.accounts.models import User

        m2m_changed.connect(_membership_changed, User.groups.through)
        post_delete.connect(_membership_changed, Group)
        post_delete.connect(caches.user_deleted, User)
        post_delete.connect(caches.extension_deleted, Extension)


def _membership_changed(action: str = "post_delete", **_: Any) -> None:
    from extensions.governance import announce_change

    if action.startswith("post_"):
        announce_change()
