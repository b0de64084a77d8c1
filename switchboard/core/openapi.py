from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import extend_schema

ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "message"],
            "properties": {"code": {"type": "string"}, "message": {"type": "string"}},
        }
    },
}


class Schema(AutoSchema):
    """Adds the one error shape to every operation."""

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        if operation := super().get_operation(*args, **kwargs):
            content = {"application/json": {"schema": ERROR}}
            operation["responses"]["default"] = {"description": "An error", "content": content}
        return operation


def schema_entry(method: str, path: str, **description: Any) -> tuple[str, str, str, Any]:
    """Describe a consumer's route. drf-spectacular reads only DRF views, so show it one."""
    # Imported late: DRF's views load this module while they are being defined.
    from rest_framework.views import APIView

    view: Any = type("Route", (APIView,), {method.lower(): extend_schema(**description)(lambda *_: None)})
    return path, path, method, view.as_view()
