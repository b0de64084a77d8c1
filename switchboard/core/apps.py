from django.apps import AppConfig
from django.db.models.signals import pre_migrate


class CoreConfig(AppConfig):
    name = "switchboard.core"

    def ready(self) -> None:
        from switchboard.core.deletion import lock_before_every_delete
        from switchboard.core.upgrades import copy_before_migrating

        lock_before_every_delete()
        pre_migrate.connect(copy_before_migrating, sender=self)
