from typing import Any

from django import forms
from django.utils.html import escape

from extensions.errors import InvalidPackage, InvalidSettings
from extensions.manifest import Setting
from extensions.models import Extension, Preference
from extensions.package import Package, read_zip
from extensions.settings import Settings

SETTING, CLEAR = "setting_", "clear_"


class UploadForm(forms.Form):
    package = forms.FileField(label="Zip", help_text="It holds manifest.json, or one folder that does.")

    def clean_package(self) -> Package:
        try:
            return read_zip(self.cleaned_data["package"])
        except InvalidPackage as error:
            raise forms.ValidationError(error.message.splitlines()) from None


class TextField(forms.CharField):
    def to_python(self, value: Any) -> str:
        """A browser sends each line break as CRLF."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


def admin_settings(extension: Extension) -> Settings | None:
    """On a copy, so that trying changes out leaves the extension alone."""
    if not extension.release:
        return None
    return Settings(extension.release.manifest, Extension.objects.get(pk=extension.pk), Preference())


def setting_fields(extension: Extension) -> dict[str, forms.Field]:
    fields: dict[str, forms.Field] = {}
    if settings := admin_settings(extension):
        for name, setting in settings.manifest.settings.items():
            if setting.scope == "admin":
                is_set = settings.secrets_set().get(name, False)
                fields[SETTING + name] = _field(name, setting, settings.values().get(name), is_set)
                if is_set:
                    fields[CLEAR + name] = forms.BooleanField(
                        label=f"Clear {setting.label or name}", required=False
                    )
    return fields


def _field(name: str, setting: Setting, value: Any, is_set: bool) -> forms.Field:
    # The admin takes help text as HTML, and this comes from a manifest.
    help_text = escape(f"{'Saved. Leave it empty to keep it. ' if is_set else ''}{setting.description}")
    common: dict[str, Any] = {
        "label": setting.label or name,
        "help_text": help_text,
        "initial": value,
        "required": False,
    }
    match setting.type:
        case "boolean":
            return forms.BooleanField(**common)
        case "number":
            return forms.FloatField(**common)
        case "choice":
            return forms.ChoiceField(
                choices=[("", "(default)"), *((each, each) for each in setting.choices)], **common
            )
        case "secret" if not setting.multiline:
            # What a failed save shows again is what was just typed, never the saved secret.
            widget = forms.PasswordInput({"autocomplete": "new-password"}, render_value=True)
            return forms.CharField(widget=widget, **common)
    return TextField(widget=forms.Textarea if setting.multiline else forms.TextInput({"size": 60}), **common)


class ExtensionForm(forms.ModelForm[Extension]):
    def changed_settings(self) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        for field in sorted(self.changed_data):
            value = self.cleaned_data.get(field)
            if field.startswith((CLEAR, SETTING)):
                is_cleared = field.startswith(CLEAR) or value == ""
                changes[field.partition("_")[2]] = None if is_cleared else value
        return changes

    def clean(self) -> None:
        super().clean()
        chosen = self.cleaned_data
        reaches_all = chosen.get("is_system") or chosen.get("is_for_everyone")
        if "groups" in self.changed_data and chosen.get("groups") and reaches_all:
            self.add_error("groups", "Untick “pushed to all” and “offered to all”, or everyone still has it.")
        if not self.errors and (settings := admin_settings(self.instance)):
            try:
                settings.change("admin", self.changed_settings())
            except InvalidSettings as error:
                for name, problem in error.problems.items():
                    self.add_error(SETTING + name, f"This {problem}.")
