from django.apps import AppConfig


class ExtensionsConfig(AppConfig):
    name = "extensions"

    def ready(self) -> None:
        from switchboard.core import config

        config.watch(self.get_model("Extension"))
