from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest
from django.urls import reverse


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("page")

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """The page shows no flash messages, so they would pile up and greet the next visit to the admin."""
