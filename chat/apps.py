from django.apps import AppConfig
from django.db.models.signals import post_migrate


class ChatConfig(AppConfig):
    name = "chat"

    def ready(self) -> None:
        from chat import leaving  # noqa: F401
        from chat.importers import pieces  # noqa: F401
        from chat.search import indexer
        from chat.usage import days, tokens  # noqa: F401

        post_migrate.connect(indexer.install_triggers, sender=self)
        post_migrate.connect(days.install_triggers, sender=self)
