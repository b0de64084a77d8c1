from django.urls import path, re_path

from chat.gateway.endpoints import ChatCompletions, Models, NoSuchRoute

# Django's stubs expect views here, where Channels takes ASGI applications.
urlpatterns = [
    path("v1/chat/completions", ChatCompletions.as_asgi()),  # type: ignore[arg-type]
    path("v1/models", Models.as_asgi()),  # type: ignore[arg-type]
    path("v1/models/<path:model_id>", Models.as_asgi()),  # type: ignore[arg-type]
    re_path(r"^v1(/|$)", NoSuchRoute.as_asgi()),  # type: ignore[arg-type]
]
