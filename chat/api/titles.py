from django.urls import path
from django.utils.translation import gettext
from rest_framework import generics, serializers

from chat.models import TitlePolicy
from chat.providers.catalog import list_models
from switchboard.accounts.auth import IsAdmin, user_of


class TitlePolicySerializer(serializers.ModelSerializer[TitlePolicy]):
    class Meta:
        model = TitlePolicy
        fields = ["model"]

    def validate_model(self, model: str) -> str:
        if model and all(each["id"] != model for each in list_models(user_of(self.context["request"]).pk)):
            raise serializers.ValidationError(gettext("There is no such model."))
        return model


class Titles(generics.RetrieveUpdateAPIView[TitlePolicy]):
    """The model that names new chats, metered to each user. With none, their first words do."""

    permission_classes = [IsAdmin]
    serializer_class = TitlePolicySerializer
    http_method_names = ["get", "head", "put"]

    def get_object(self) -> TitlePolicy:
        return TitlePolicy.current()


urlpatterns = [path("admin/titles", Titles.as_view())]
