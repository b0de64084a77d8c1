from django.urls import path, re_path

from chat.gateway.endpoints import ChatCompletions, Embeddings, Models, NoSuchRoute
from chat.gateway.messages.endpoints import CountTokens, Messages

urlpatterns = [
    path("v1/chat/completions", ChatCompletions.as_asgi()),
    path("v1/messages", Messages.as_asgi()),
    path("v1/messages/count_tokens", CountTokens.as_asgi()),
    path("v1/embeddings", Embeddings.as_asgi()),
    path("v1/models", Models.as_asgi()),
    path("v1/models/<path:model_id>", Models.as_asgi()),
    re_path(r"^v1(/|$)", NoSuchRoute.as_asgi()),
]
