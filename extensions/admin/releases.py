import io
import json
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404, HttpRequest
from django.shortcuts import redirect, render

from extensions import governance
from extensions.admin.base import ReadOnlyAdmin
from extensions.admin.sources import sources_of
from extensions.claims import added_claims, claims_of, warning_for
from extensions.models import Release
from switchboard.accounts.auth import user_of
from switchboard.core.errors import SwitchboardError
from switchboard.core.jsonio import clean_text


@admin.register(Release)
class ReleaseAdmin(ReadOnlyAdmin[Release]):
    list_display = ["__str__", "extension", "review", "created_at"]
    list_filter = ["review"]
    list_select_related = ["extension__owner"]
    search_fields = ["extension__slug"]
    ordering = ["-created_at"]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if not (release := self.get_object(request, object_id)):
            raise Http404
        if request.method == "POST":
            return self._judge(request, release)
        if path := request.GET.get("download"):
            return _download(release, clean_text(path))
        return render(request, "admin/extensions/review.html", self._review_context(request, release))

    def _judge(self, request: HttpRequest, release: Release) -> Any:
        actor = user_of(request).username
        try:
            if "approve" in request.POST:
                governance.approve(release, actor)
                self.message_user(request, f"{release} is now the running release.")
            elif "reject" in request.POST:
                governance.reject(release, actor)
                self.message_user(request, f"{release} was rejected.")
        except SwitchboardError as error:
            self.message_user(request, error.message, messages.ERROR)
        return redirect("admin:extensions_extension_change", release.extension_id)

    def _review_context(self, request: HttpRequest, release: Release) -> dict[str, Any]:
        manifest, running = release.manifest, release.extension.release
        is_running, is_approved = running == release, release.review == Release.Review.APPROVED
        added = added_claims(manifest, running.manifest) if running else []
        return {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "title": f"Review {manifest.name} {release.version}",
            "release": release,
            "manifest": manifest,
            "is_running": is_running,
            "compared_with": None if is_running else running,
            "approval": ""
            if is_running and is_approved
            else "Roll back to this release"
            if is_approved
            else "Approve",
            "can_reject": release.review != Release.Review.REJECTED
            and (release.extension.owner_id or not is_running),
            "claims": [(claim, claim in added) for claim in claims_of(manifest)],
            "warning": warning_for(manifest),
            "tools": [(tool, json.dumps(tool.parameters, indent=2)) for tool in manifest.tools],
            "connections": list(manifest.connections.items()),
            "dependencies": list(manifest.dependencies.items()),
            "sources": sources_of(release, running),
        }


def _download(release: Release, path: str) -> FileResponse:
    if not (file := release.files.filter(path=path).first()):
        raise Http404
    content = io.BytesIO(file.content)
    return FileResponse(content, as_attachment=True, filename=path, content_type="application/octet-stream")
