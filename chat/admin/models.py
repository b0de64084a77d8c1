from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from chat.models import Fallback, Provider, ProviderModel
from chat.providers import actions, catalog
from chat.providers.kinds import LOOPBACK
from chat.providers.parameters import EFFORTS


class ModelForm(forms.ModelForm[ProviderModel]):
    efforts_override = forms.MultipleChoiceField(
        label="Reasoning efforts",
        choices=[(effort, effort) for effort in EFFORTS],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    def clean_efforts_override(self) -> list[str] | None:
        return list(self.cleaned_data["efforts_override"]) or None

    def clean(self) -> None:
        super().clean()
        has_input, has_output, has_cached = (
            self.cleaned_data.get(name) is not None
            for name in ("input_price", "output_price", "cached_input_price")
        )
        if has_input != has_output or has_cached > has_input:
            raise forms.ValidationError("Give both an input and an output price, or no price at all.")


class Fallbacks(admin.TabularInline[Fallback, ProviderModel]):
    model = Fallback
    fk_name = "model"
    fields = ["substitute", "position"]
    autocomplete_fields = ["substitute"]
    extra = 1
    verbose_name_plural = "Fallbacks, asked in order when this model fails before it has said anything"


@admin.register(ProviderModel)
class ProviderModelAdmin(admin.ModelAdmin[ProviderModel]):
    form = ModelForm
    inlines = [Fallbacks]
    list_display = ["__str__", "is_hidden", "calls_tools", "is_restricted", "context_window", "list_price"]
    list_editable = ["is_hidden", "calls_tools"]
    list_filter = ["provider", "is_hidden", "is_restricted", "is_withdrawn"]
    list_select_related = ["provider"]
    ordering = ["provider__created_at", "position"]
    search_fields = ["name", "label", "provider__name"]
    filter_horizontal = ["groups"]
    fieldsets = [
        (None, {"fields": ["provider", "name", "is_hidden", "calls_tools", "is_embedding", "is_withdrawn"]}),
        ("Who may use it", {"fields": ["is_restricted", "groups"]}),
        (
            "Corrections",
            {
                "description": "What you leave empty is as the provider lists it.",
                "fields": ["context_window_override", "sees_images_override", "efforts_override"],
            },
        ),
        (
            "Price, in US dollars for a million tokens",
            {"fields": ["list_price", "input_price", "cached_input_price", "output_price"]},
        ),
    ]
    actions = ["hide", "show"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        actions.give_loopback_rows()
        return super().changelist_view(request, extra_context)

    def get_readonly_fields(self, request: HttpRequest, obj: ProviderModel | None = None) -> list[str]:
        return ["is_withdrawn", "list_price", *(["provider", "name"] if obj else [])]

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        providers = Provider.objects.exclude(kind=LOOPBACK)
        return super().formfield_for_foreignkey(db_field, request, queryset=providers, **kwargs)

    def save_model(self, request: HttpRequest, obj: ProviderModel, form: Any, change: bool) -> None:
        obj.is_listed = obj.is_listed and change
        obj.save()
        catalog.store_prices(obj.provider)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        listed, counts, _, protected = super().get_deleted_objects(objs, request)
        return listed, counts, set(), protected

    @admin.display(description="List price")
    def list_price(self, model: ProviderModel) -> str:
        return "${input:g} in, ${output:g} out".format(**model.pricing) if model.pricing else "Unknown"

    @admin.action(description="Hide selected models", permissions=["change"])
    def hide(self, request: HttpRequest, models: QuerySet[ProviderModel]) -> None:
        self.message_user(request, f"Hid {actions.set_hidden(models, True)}.")

    @admin.action(description="Show selected models", permissions=["change"])
    def show(self, request: HttpRequest, models: QuerySet[ProviderModel]) -> None:
        self.message_user(request, f"Showed {actions.set_hidden(models, False)}.")
