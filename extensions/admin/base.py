from typing import Any

from django.contrib import admin
from django.db import models
from django.http import HttpRequest


class GovernedAdmin[M: models.Model](admin.ModelAdmin[M]):
    """For superusers alone: whoever can approve `page:full` can act as any user, admins included."""

    def _is_admin(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    has_module_permission = has_view_permission = _is_admin

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self._is_admin(request)

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return self._is_admin(request)

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return self._is_admin(request)


class ReadOnlyAdmin[M: models.Model](GovernedAdmin[M]):
    """Rows that are made and removed elsewhere."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False
