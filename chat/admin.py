from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from chat.models import Provider, ProviderModel
from chat.providers import actions, catalog, pasted
from chat.providers.kinds import KINDS, LOOPBACK
from chat.providers.presets import PRESETS
from switchboard.core import secrets
from switchboard.core.errors import Invalid, SwitchboardError

CONNECTION_FIELDS = {"preset", "kind", "base_url", "api_key", "named_models"}


class ProviderForm(forms.ModelForm[Provider]):
    preset = forms.ChoiceField(
        choices=[("", "Another server"), *((preset.id, preset.label) for preset in PRESETS.values())],
        required=False,
    )
    kind = forms.ChoiceField(choices=[("", "As the preset"), *KINDS.items()], required=False)
    base_url = forms.CharField(
        label="Base URL",
        required=False,
        widget=forms.TextInput({"class": "vTextField"}),
        help_text="Leave it empty for the preset's own.",
    )
    api_key = forms.CharField(
        label="API key",
        required=False,
        widget=forms.PasswordInput({"class": "vTextField", "autocomplete": "new-password"}),
        help_text="Stored encrypted and never shown again. Leave it empty to keep what is stored.",
    )
    named_models = forms.CharField(
        label="Unlisted models",
        required=False,
        widget=forms.TextInput({"class": "vTextField"}),
        help_text="Any that the provider does not list, such as Azure deployments, with commas between them.",
    )
    tested: actions.Tested | None = None

    class Meta:
        model = Provider
        fields = ["name", "preset", "kind", "base_url", "api_key", "named_models", "is_enabled"]

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        try:
            actions.check_name(self.cleaned_data["name"], self.instance.pk)
            if self.instance._state.adding or CONNECTION_FIELDS.intersection(self.changed_data):
                self.tested = self._try_provider(self.cleaned_data)
        except SwitchboardError as error:
            raise forms.ValidationError(error.message) from None

    def _try_provider(self, entered: dict[str, Any]) -> actions.Tested:
        named_before = self.instance.models.filter(is_listed=False).values_list("name", flat=True)
        return actions.try_provider(
            entered["name"],
            preset=entered["preset"],
            kind=entered["kind"],
            base_url=entered["base_url"],
            keys=[entered["api_key"]] if entered["api_key"] else self._stored_keys(entered["base_url"]),
            models=[*named_before, *entered["named_models"].split(",")],
        )

    def _stored_keys(self, url: str) -> list[str]:
        keys = [secrets.decrypt(key.encrypted) for key in self.instance.keys.all()]
        # Otherwise a key could be read by pointing its provider at one's own server.
        if keys and urlsplit(url and pasted.url_in(url))[:2] != urlsplit(self.instance.base_url)[:2]:
            raise Invalid("The stored key belongs to the old address. Enter the key for the new one.")
        return keys


class LoopbackForm(forms.ModelForm[Provider]):
    class Meta:
        model = Provider
        fields = ["is_enabled"]


@admin.register(Provider)
class ProviderAdmin(admin.ModelAdmin[Provider]):
    form = ProviderForm
    list_display = ["name", "kind", "base_url", "is_enabled"]
    ordering = ["created_at"]
    actions = ["refresh"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        actions.give_loopback_rows()
        return super().changelist_view(request, extra_context)

    def changeform_view(
        self,
        request: HttpRequest,
        object_id: str | None = None,
        form_url: str = "",
        extra_context: Any = None,
    ) -> HttpResponse:
        # Without Django's transaction, which on SQLite would stop all writes while the provider is tested.
        view = self._changeform_view  # type: ignore[attr-defined]
        response: HttpResponse = view(request, object_id, form_url, extra_context)
        return response

    def get_form(
        self, request: HttpRequest, obj: Provider | None = None, change: bool = False, **kwargs: Any
    ) -> type[forms.ModelForm[Provider]]:
        return LoopbackForm if obj and obj.kind == LOOPBACK else ProviderForm

    def save_model(self, request: HttpRequest, obj: Provider, form: Any, change: bool) -> None:
        if isinstance(form, ProviderForm) and form.tested:
            actions.save_provider(obj, form.tested)
        else:
            obj.save()

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Its models and keys go with a provider, and need no permissions of their own.
        listed, counts, _, protected = super().get_deleted_objects(objs, request)
        return listed, counts, set(), protected

    @admin.action(description="Fetch the models again", permissions=["change"])
    def refresh(self, request: HttpRequest, providers: QuerySet[Provider]) -> None:
        for provider in providers:
            try:
                actions.refresh_models(provider)
            except SwitchboardError as error:
                self.message_user(request, f"{provider} keeps its list. {error.message}", messages.ERROR)
            else:
                self.message_user(request, f"The models of {provider} are up to date.")


@admin.register(ProviderModel)
class ProviderModelAdmin(admin.ModelAdmin[ProviderModel]):
    list_display = ["__str__", "is_hidden", "calls_tools", "context_window"]
    list_editable = ["is_hidden", "calls_tools"]
    list_filter = ["provider", "is_hidden", "is_withdrawn"]
    list_select_related = ["provider"]
    ordering = ["provider__created_at", "position"]
    search_fields = ["name", "label"]
    fields = ["provider", "name", "is_hidden", "calls_tools", "is_withdrawn"]
    actions = ["hide", "show"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        actions.give_loopback_rows()
        return super().changelist_view(request, extra_context)

    def get_readonly_fields(self, request: HttpRequest, obj: ProviderModel | None = None) -> list[str]:
        return ["provider", "name", "is_withdrawn"] if obj else ["is_withdrawn"]

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        providers = Provider.objects.exclude(kind=LOOPBACK)
        return super().formfield_for_foreignkey(db_field, request, queryset=providers, **kwargs)

    def save_model(self, request: HttpRequest, obj: ProviderModel, form: Any, change: bool) -> None:
        obj.is_listed = obj.is_listed and change
        obj.save()
        catalog.store_prices(obj.provider)

    @admin.action(description="Hide selected models", permissions=["change"])
    def hide(self, request: HttpRequest, models: QuerySet[ProviderModel]) -> None:
        self.message_user(request, f"Hid {actions.set_hidden(models, True)}.")

    @admin.action(description="Show selected models", permissions=["change"])
    def show(self, request: HttpRequest, models: QuerySet[ProviderModel]) -> None:
        self.message_user(request, f"Showed {actions.set_hidden(models, False)}.")
