from django.urls import path, re_path

from chat.gateway.endpoints import ChatCompletions, Models, NoSuchRoute

urlpatterns = [
    path("v1/chat/completions", ChatCompletions.as_asgi()),
    path("v1/models", Models.as_asgi()),
    path("v1/models/<path:model_id>", Models.as_asgi()),
    re_path(r"^v1(/|$)", NoSuchRoute.as_asgi()),
]
