"""The models that a user may ask."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.providers import catalog
from switchboard.accounts.auth import user_of
from switchboard.core.rest import page_of


class Pricing(BaseModel):
    """US dollars for a million tokens."""

    input: float
    output: float


class Capabilities(BaseModel):
    """Null means unknown."""

    tools: bool
    vision: bool | None
    efforts: list[str] | None
    embeddings: bool
    context_window: int | None
    pricing: Pricing | None


class PersonaFacts(BaseModel):
    model: str
    description: str


class Model(BaseModel):
    id: str
    name: str
    provider: str
    stand_in: bool = Field(description="True for Loopback, which is not a language model.")
    notes: list[str] = Field(description="What else its provider says, such as the plan that it needs.")
    persona: PersonaFacts | None
    capabilities: Capabilities


class ModelPage(BaseModel):
    results: list[Model]
    next_cursor: None


class ModelList(APIView):
    @extend_schema(summary="List the models and personas that you may use", responses=ModelPage)
    def get(self, request: Request) -> Response:
        return Response(page_of(catalog.list_models(user_of(request).pk)))


urlpatterns = [path("models", ModelList.as_view())]
