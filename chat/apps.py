from django.apps import AppConfig
from django.db.models.signals import post_migrate


class ChatConfig(AppConfig):
    name = "chat"

    def ready(self) -> None:
        from chat import erasing  # noqa: F401
        from chat.importers import pieces  # noqa: F401
        from chat.search.engines import install_triggers
        from chat.usage import tokens  # noqa: F401

        post_migrate.connect(install_triggers, sender=self)
