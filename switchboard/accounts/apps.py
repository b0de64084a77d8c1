from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "switchboard.accounts"

    def ready(self) -> None:
        from switchboard.accounts import signals  # noqa: F401
