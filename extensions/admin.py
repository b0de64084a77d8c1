from django.contrib import admin
from django.http import HttpRequest

from extensions.models import Extension


@admin.register(Extension)
class ExtensionAdmin(admin.ModelAdmin[Extension]):
    list_display = ["slug", "release", "is_enabled"]
    fields = ["slug", "release", "is_enabled"]
    readonly_fields = ["slug", "release"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
