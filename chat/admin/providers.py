from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from chat.models import Provider, ProviderKey, Setback
from chat.providers import accounts, actions, pasted, pool
from chat.providers.discovery import discover
from chat.providers.kinds import KINDS, LOOPBACK, traits_of
from chat.providers.presets import PRESETS
from switchboard.accounts.auth import user_of
from switchboard.core import secrets
from switchboard.core.errors import Invalid, SwitchboardError

CONNECTION_FIELDS = {"preset", "kind", "base_url", "api_key", "further_key", "import_key", "named_models"}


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
        help_text="Stored encrypted and never shown again. It takes the place of all that are stored.",
    )
    further_key = forms.CharField(
        label="Add a key",
        required=False,
        widget=forms.PasswordInput({"class": "vTextField", "autocomplete": "new-password"}),
        help_text="Another account, which is used when those before it are limited or refused.",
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
        fields = [
            "name",
            "preset",
            "kind",
            "base_url",
            "api_key",
            "further_key",
            "named_models",
            "is_enabled",
            "allowed_models",
            "is_restricted",
            "groups",
            "sole_user",
        ]

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        try:
            actions.check_name(self.cleaned_data["name"], self.instance.pk)
            self.instance.sole_user = self.cleaned_data["sole_user"]
            if self.instance._state.adding or CONNECTION_FIELDS.intersection(self.changed_data):
                self.tested = self._try_provider(self.cleaned_data)
            else:
                actions.choose(self.instance, self._options(), has_key=self.instance.keys.exists())
        except SwitchboardError as error:
            raise forms.ValidationError(error.message) from None

    def _options(self) -> dict[str, Any]:
        names = (option.name for kind in KINDS for option in traits_of(kind).options)
        return {name: value for name in names if (value := self.cleaned_data.get(name))}

    def _try_provider(self, entered: dict[str, Any]) -> actions.Tested:
        keys = [entered["api_key"]] if entered["api_key"] else self._stored_keys(entered["base_url"])
        tested = actions.try_provider(
            entered["name"],
            preset=entered["preset"],
            kind=entered["kind"],
            base_url=entered["base_url"],
            keys=[*keys, entered["further_key"]],
            models=[*self.instance.named_models(), *entered["named_models"].split(",")],
            options=self._options(),
            sole_user_id=self.instance.sole_user_id,
            import_key=entered.get("import_key", False),
        )
        if further := pasted.key_in(entered["further_key"]):
            discover([replace(tested.upstream, key=further)], tested.named)
        return tested

    def _stored_keys(self, url: str) -> list[str]:
        keys = [secrets.decrypt(key.encrypted) for key in self.instance.keys.all()]
        # Otherwise a key could be read by pointing its provider at one's own server.
        if keys and urlsplit(url and pasted.url_in(url))[:2] != urlsplit(self.instance.base_url)[:2]:
            raise Invalid("The stored key belongs to the old address. Enter the key for the new one.")
        return keys


def _fields_of(kind: str, provider: Provider | None) -> dict[str, forms.Field]:
    """Those that this kind alone has."""
    traits = traits_of(kind)
    fields: dict[str, forms.Field] = {
        option.name: (forms.BooleanField if option.is_flag else forms.CharField)(
            label=option.label,
            help_text=option.help,
            required=False,
            initial=provider and provider.options.get(option.name),
        )
        for option in traits.options
    }
    if places := traits.local_key_source:
        fields["import_key"] = forms.BooleanField(
            label="Import this machine's key", help_text=f"From {places}.", required=False
        )
    return fields


def _kinds_for(provider: Provider | None) -> list[str]:
    return [kind for kind in KINDS if _fields_of(kind, None) and (not provider or provider.kind == kind)]


class LoopbackForm(forms.ModelForm[Provider]):
    class Meta:
        model = Provider
        fields = ["is_enabled"]


class Keys(admin.TabularInline[ProviderKey, Provider]):
    model = ProviderKey
    fields = ["label", "position", "is_pinned", "model_patterns", "standing"]
    readonly_fields = ["standing"]

    def has_add_permission(self, request: HttpRequest, obj: Provider | None = None) -> bool:
        return False

    @admin.display(description="Standing")
    def standing(self, key: ProviderKey) -> str:
        if not (state := key.pk and pool.setback_of(key)):
            return "In use"
        if state.setback == Setback.REFUSED:
            return "Disabled: the provider refused it"
        return f"{state.get_setback_display()} until {state.until:%Y-%m-%d %H:%M:%S} UTC"


@admin.register(Provider)
class ProviderAdmin(admin.ModelAdmin[Provider]):
    list_display = ["name", "kind", "base_url", "is_enabled"]
    ordering = ["created_at"]
    autocomplete_fields = ["sole_user"]
    filter_horizontal = ["groups"]
    actions = ["refresh", "revive"]

    def get_inlines(self, request: HttpRequest, obj: Provider | None = None) -> list[Any]:
        # A new key leaves none of the rows that the form showed.
        return [Keys] if obj and obj.kind != LOOPBACK and not request.POST.get("api_key") else []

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
        form = LoopbackForm if obj and obj.kind == LOOPBACK else ProviderForm
        own = {name: field for kind in _kinds_for(obj) for name, field in _fields_of(kind, obj).items()}
        whole = type(form.__name__, (form,), dict(own))
        return super().get_form(request, obj, change, form=whole, fields=[*form.Meta.fields, *own])

    def get_fieldsets(self, request: HttpRequest, obj: Provider | None = None) -> Any:
        form = LoopbackForm if obj and obj.kind == LOOPBACK else ProviderForm
        folded = [] if obj else ["collapse"]
        return [
            (None, {"fields": [*form.Meta.fields, *self.get_readonly_fields(request, obj)]}),
            *(
                (f"Only for {KINDS[kind]}", {"fields": list(_fields_of(kind, obj)), "classes": folded})
                for kind in _kinds_for(obj)
            ),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Provider | None = None) -> list[str]:
        return ["usage"] if obj and traits_of(obj.kind).reports_usage else []

    @admin.display(description="Accounts")
    def usage(self, provider: Provider) -> str:
        return format_html(
            '<a href="{}">Account usage</a>', reverse("admin:provider_usage", args=[provider.pk])
        )

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.usage_view)
        return [path("<uuid:pk>/usage/", view, name="provider_usage"), *super().get_urls()]

    def usage_view(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        provider = get_object_or_404(accounts.reporting_to(user_of(request).pk), pk=pk)
        context = {
            "title": f"Account usage at {provider}",
            "provider": provider,
            "accounts": accounts.usage_of(provider),
        }
        return render(
            request, "admin/chat/account_usage.html", self.admin_site.each_context(request) | context
        )

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        for key in formset.save():
            pool.save_key(key)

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

    @admin.action(description="Put cooled and disabled keys back in use", permissions=["change"])
    def revive(self, request: HttpRequest, providers: QuerySet[Provider]) -> None:
        pool.revive(ProviderKey.objects.filter(provider__in=providers))
        self.message_user(request, "Their keys will be tried again.")
