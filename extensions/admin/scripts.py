"""The editor for Starlark extensions. Saving makes a release, as an upload would."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from extensions import governance
from extensions.admin.forms import TextField
from extensions.authoring.scaffold import starter_files
from extensions.errors import InvalidPackage
from extensions.manifest import Manifest, read_manifest
from extensions.models import Extension, Release
from extensions.package import MANIFEST, Package, read_files
from extensions.runtimes.starlark import trial
from switchboard.accounts.auth import user_of
from switchboard.core import jsonio
from switchboard.core.errors import Invalid

CODE = {"spellcheck": "false", "autocapitalize": "off", "wrap": "off", "class": "code"}


class CodeField(TextField):
    def __init__(self, label: str, rows: int, **options: Any) -> None:
        super().__init__(label=label, strip=False, widget=forms.Textarea({**CODE, "rows": rows}), **options)


class ScriptForm(forms.Form):
    script = CodeField("Script", 24)
    manifest = CodeField("manifest.json", 24)
    target = forms.CharField(
        label="Tool or event", required=False, widget=forms.TextInput({"list": "targets"})
    )
    argument = CodeField("Arguments, or the event's fields, as JSON", 3, required=False)

    def __init__(self, data: Any, base: Release | None) -> None:
        self._base = base
        self._files = _files_of(base)
        self.declared = read_manifest(self._files[MANIFEST])
        entry = base.manifest.entry if base else self.declared.entry
        script = self._files.pop(entry).decode("utf-8-sig")
        initial = {"script": script, "manifest": self._files[MANIFEST].decode("utf-8-sig", "replace")}
        super().__init__(data, initial=initial | _first_trial(self.declared))
        # The line and column for the editor's caret.
        self.place = (0, 0)

    def package(self) -> Package | None:
        if not self.is_valid():
            return None
        source, field = self.cleaned_data["manifest"].encode(), "manifest"
        try:
            self.declared = read_manifest(source)
            self._check_identity()
            field = "script"
            edited = {self.declared.entry: self.cleaned_data["script"].encode(), MANIFEST: source}
            return read_files(self._files | edited)
        except InvalidPackage as error:
            self.add_error(field, forms.ValidationError(error.message.splitlines()))
            self.point_at(error)
            return None

    def try_out(self, package: Package, user_id: UUID) -> trial.Trial | None:
        try:
            argument = jsonio.parse_object(self.cleaned_data["argument"].strip() or "{}")
            outcome = trial.try_out(package, user_id, self.cleaned_data["target"], argument)
        except Invalid as error:
            self.add_error("argument", error.message)
            return None
        self.point_at(outcome.error)
        return outcome

    def point_at(self, error: Exception | None) -> None:
        self.place = (getattr(error, "line", 0), getattr(error, "column", 0))

    def _check_identity(self) -> None:
        declared = self.declared
        if declared.tier != "starlark":
            raise InvalidPackage("tier: this editor is for starlark. Upload other tiers as a zip.")
        if self._base and declared.id != self._base.manifest.id:
            raise InvalidPackage(
                f"id: must stay {self._base.manifest.id}. For another id, write a new script."
            )
        if not self._base and Extension.objects.filter(slug=declared.id, owner=None).exists():
            raise InvalidPackage(f"id: {declared.id} is taken. Choose another, or edit that extension.")


def _files_of(release: Release | None) -> dict[str, bytes]:
    if release:
        return release.read_files()
    files = starter_files("my-script", "starlark")
    files[MANIFEST] = "".join(line for line in files[MANIFEST].splitlines(True) if "$schema" not in line)
    return {path: text.encode() for path, text in files.items()}


def _first_trial(manifest: Manifest) -> dict[str, str]:
    if not manifest.tools:
        return {"target": next(iter(trial.targets_of(manifest)), ""), "argument": '{"content": "Hello"}'}
    tool = manifest.tools[0]
    return {
        "target": tool.name,
        "argument": jsonio.dumps(dict.fromkeys(tool.parameters.get("required", ()), "")),
    }


def editor(request: HttpRequest, release_id: UUID | None = None) -> HttpResponse:
    user = user_of(request)
    if not user.is_superuser:
        raise PermissionDenied
    base = get_object_or_404(Release, pk=release_id) if release_id else None
    if base and base.manifest.tier != "starlark":
        raise Http404
    form, outcome = ScriptForm(request.POST or None, base), None
    if package := form.package():
        if "save" in request.POST:
            return _save(request, package)
        outcome = form.try_out(package, user.pk)
    context = {
        **admin.site.each_context(request),
        "title": f"Edit {base.manifest.name} {base}" if base else "Write a Starlark script",
        "base": base,
        "form": form,
        "trial": outcome,
        "targets": trial.targets_of(form.declared),
    }
    return render(request, "admin/extensions/script.html", context)


def _save(request: HttpRequest, package: Package) -> HttpResponse:
    release = governance.upload(package, user_of(request).username)
    if release.review != Release.Review.APPROVED:
        messages.info(request, f"Saved as {release}. It does not run until you approve it here.")
        return redirect("admin:extensions_release_change", release.pk)
    note = "" if release.extension.is_enabled else " The extension is switched off."
    messages.success(request, f"Saved as {release}, which is now the running release.{note}")
    return redirect("admin:extensions_edit_script", release.pk)
