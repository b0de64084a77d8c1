from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path

from extensions import dependencies, governance
from extensions.admin import scripts
from extensions.admin.base import GovernedAdmin
from extensions.admin.forms import ExtensionForm, UploadForm, setting_fields
from extensions.models import Extension, Policy, Release, Step
from extensions.runtimes.mcp import admin as mcp_admin
from extensions.runtimes.sidecar.entry import Url
from extensions.runtimes.sidecar.link import signing_secret
from switchboard.accounts.auth import user_of

AUDIENCE = ["is_system", "is_for_everyone", "groups"]
RECENT = 20


@admin.register(Extension)
class ExtensionAdmin(GovernedAdmin[Extension]):
    list_display = ["slug", "release", "is_enabled", "audience", "awaiting_review", "health"]
    list_filter = ["is_enabled", ("owner", admin.EmptyFieldListFilter)]
    list_select_related = ["release", "owner"]
    search_fields = ["slug", "owner__username"]
    readonly_fields = ["slug", "release", "audience", "signing_secret"]
    filter_horizontal = ["groups"]
    actions = ["enable", "disable"]
    change_form_template = "admin/extensions/extension.html"
    change_list_template = "admin/extensions/extensions.html"

    def get_urls(self) -> list[URLPattern]:
        add_mcp = path("add-mcp/", self.admin_site.admin_view(mcp_admin.add_view), name="extensions_add_mcp")
        editor = self.admin_site.admin_view(scripts.editor)
        return [
            add_mcp,
            path("script/", editor, name="extensions_new_script"),
            path("script/<uuid:release_id>/", editor, name="extensions_edit_script"),
            *super().get_urls(),
        ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Extension]:
        waiting = [Release.Review.PENDING]
        if Policy.current().user_installs == Policy.UserInstalls.REVIEW:
            waiting.append(Release.Review.CONSENTED)
        pending = Count("releases", filter=Q(releases__review__in=waiting))
        return (
            super()
            .get_queryset(request)
            .annotate(pending=pending)
            .prefetch_related("groups")
            .order_by("-pending", "slug")
        )

    @admin.display
    def audience(self, extension: Extension) -> str:
        return governance.audience_of(extension)

    @admin.display(description="trouble")
    def health(self, extension: Extension) -> str:
        return extension.trouble.partition("\n")[0]

    @admin.display
    def signing_secret(self, extension: Extension) -> str:
        """Only a sidecar that the server does not start has to be given it."""
        manifest = extension.release.manifest if extension.release else None
        if manifest and manifest.protocol == "http" and isinstance(manifest.sidecar, Url):
            return signing_secret(extension.pk, manifest.entry)
        return ""

    @admin.display(ordering="pending")
    def awaiting_review(self, extension: Any) -> str:
        return str(extension.pending or "")

    def get_fieldsets(self, request: HttpRequest, obj: Extension | None = None) -> Any:
        secret = ["signing_secret"] if obj and self.signing_secret(obj) else []
        sections = [(None, {"fields": ["slug", "release", "is_enabled", *secret]})]
        audience = [("Audience", {"fields": ["audience"] if obj and obj.owner_id else AUDIENCE})]
        names = list(setting_fields(obj)) if obj else []
        return [*sections, *audience, *([("Settings", {"fields": names})] if names else [])]

    def get_form(
        self, request: HttpRequest, obj: Extension | None = None, change: bool = False, **options: Any
    ) -> Any:
        options["form"] = type("ExtensionForm", (ExtensionForm,), setting_fields(obj) if obj else {})
        return super().get_form(request, obj, change, **options)

    def save_model(self, request: HttpRequest, obj: Extension, form: Any, change: bool) -> None:
        actor = user_of(request).username
        governance.set_enabled(obj, actor, obj.is_enabled)
        governance.change_settings(obj, actor, form.changed_settings())
        if not obj.owner_id:
            governance.set_audience(obj, actor, **{name: form.cleaned_data[name] for name in AUDIENCE})

    def save_related(self, *args: Any, **kwargs: Any) -> None:
        """The groups were saved with the audience."""

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        extension: Extension = context["original"]
        shared = Extension.objects.filter(owner=None, is_enabled=True).select_related("release")
        manifests = {each.slug: each.release.manifest for each in shared if each.release}
        context.update(
            problem=None if extension.owner_id else dependencies.resolve(manifests).get(extension.slug),
            releases=extension.releases.order_by("-created_at"),
            faults=extension.faults.select_related("user").order_by("-pk")[:RECENT],
            steps=Step.objects.filter(extension=str(extension)).order_by("-pk")[:RECENT],
        )
        return super().render_change_form(request, context, *args, **kwargs)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
        if form.is_valid():
            release = governance.upload(form.cleaned_data["package"], user_of(request).username)
            if release.extension.release == release:
                self.message_user(request, f"{release} asks for nothing new, and is now the running release.")
            return redirect("admin:extensions_release_change", release.pk)
        context = {**self.admin_site.each_context(request), "title": "Upload an extension", "opts": self.opts}
        return render(request, "admin/extensions/upload.html", {**context, "form": form})

    def has_delete_permission(self, request: HttpRequest, obj: Extension | None = None) -> bool:
        # Without an object this is about deleting in bulk, which would go around `uninstall`.
        return bool(obj and governance.can_uninstall(obj) and super().has_delete_permission(request))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        what = [
            f"{each}, with its releases, and every user's settings and stored data for it" for each in objs
        ]
        return what, {"extensions": len(what)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Extension) -> None:
        governance.uninstall(obj, user_of(request).username)

    @admin.action(description="Enable selected extensions", permissions=["change"])
    def enable(self, request: HttpRequest, extensions: QuerySet[Extension]) -> None:
        for extension in extensions:
            governance.set_enabled(extension, user_of(request).username, True)

    @admin.action(description="Disable selected extensions", permissions=["change"])
    def disable(self, request: HttpRequest, extensions: QuerySet[Extension]) -> None:
        for extension in extensions:
            governance.set_enabled(extension, user_of(request).username, False)
