"""The admin's page for adding MCP servers."""

from asgiref.sync import async_to_sync
from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.debug import sensitive_post_parameters

from extensions import governance
from extensions.models import Extension
from extensions.runtimes.mcp.adding import Added, add_servers
from switchboard.accounts.auth import user_of
from switchboard.core.errors import SwitchboardError

EXAMPLE = '{"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time"]}}}'


class McpServerForm(forms.Form):
    config = forms.CharField(
        label="URL or JSON",
        widget=forms.Textarea({"rows": 12, "cols": 80, "spellcheck": "false", "autocomplete": "off"}),
        help_text=f"Such as https://example.com/mcp, or {EXAMPLE}",
    )
    name = forms.CharField(required=False, max_length=100, help_text="Optional, for a single server.")


@sensitive_post_parameters()
def add_view(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied
    form = McpServerForm(request.POST or None)
    if form.is_valid():
        config, name = form.cleaned_data["config"], form.cleaned_data["name"]
        try:
            added = async_to_sync(add_servers)(config, name, user_of(request).username)
        except SwitchboardError as error:
            added = [Added("", error.message)]
        if not all(each.error for each in added):
            return _report(request, added)
        form.add_error("config", forms.ValidationError([each.problem for each in added]))
    context = {**admin.site.each_context(request), "title": "Add MCP servers", "opts": Extension._meta}
    return render(request, "admin/extensions/add_mcp.html", {**context, "form": form})


def _report(request: HttpRequest, added: list[Added]) -> HttpResponse:
    page = reverse("admin:extensions_extension_changelist")
    for each in added:
        if not each.extension:
            messages.error(request, each.problem)
            continue
        url, step = _next_step(each, each.extension)
        audience = governance.audience_of(each.extension)
        note = " It holds a secret, so nobody has it until you choose its audience." * (audience == "nobody")
        if len(added) == 1 and not each.needs_sign_in:
            page, text = url, format_html("{} was added. {}.{}", each.name, step, note)
        else:
            text = format_html('{} was added. <a href="{}">{}</a>.{}', each.name, url, step, note)
        messages.success(request, text)
    return redirect(page)


def _next_step(added: Added, extension: Extension) -> tuple[str, str]:
    if added.release:
        return reverse("admin:extensions_release_change", args=[added.release.pk]), "Review its tools"
    if added.needs_sign_in and extension.is_enabled:
        return reverse("mcp_sign_in", args=[extension.slug]), "Sign in to it, so that it lists its tools"
    step = "It lists no tools yet" if extension.is_enabled else "It is switched off, as the JSON says"
    return reverse("admin:extensions_extension_change", args=[extension.pk]), step
