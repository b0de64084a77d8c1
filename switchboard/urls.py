from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from extensions.runtimes.browser.frame import frame, visible_frame
from extensions.runtimes.mcp.frame import frame as app_frame
from switchboard import views
from switchboard.operations import monitoring

api: list[URLPattern | URLResolver] = [
    path("", include("switchboard.accounts.api")),
    path("", include("chat.api.conversations")),
    path("", include("chat.api.files")),
    path("", include("chat.api.filing")),
    path("", include("chat.api.search")),
    path("", include("chat.api.titles")),
    path("", include("chat.api.models")),
    path("", include("chat.api.imports")),
    path("", include("chat.api.leaving")),
    path("", include("chat.api.providers")),
    path("", include("chat.api.keys")),
    path("", include("chat.api.provider_accounts")),
    path("", include("chat.api.personas")),
    path("", include("chat.api.usage")),
    path("", include("chat.api.budgets")),
    path("", include("chat.api.sharing")),
    path("", include("extensions.api.personal")),
    path("", include("extensions.api.admin")),
    path("", include("extensions.api.tools")),
    path("schema", SpectacularAPIView.as_view(authentication_classes=[]), name="schema"),
    path(
        "docs",
        SpectacularSwaggerSplitView.as_view(
            authentication_classes=[], url_name="schema", template_name="api_docs.html"
        ),
        name="api_docs",
    ),
]

urlpatterns = [
    path("", views.page, name="page"),
    path("c/<uuid:conversation_id>", views.page),
    path("m/<str:extension>/<str:surface>", views.page),
    path("m/<str:extension>/<str:surface>/c/<uuid:conversation_id>", views.page),
    path("", include("chat.sharing.pages")),
    path("sandbox", frame, name="sandbox"),
    path("mcp-app", app_frame, name="mcp_app"),
    path("", include("extensions.runtimes.mcp.sign_in")),
    path("frame", visible_frame, name="frame"),
    path("language", views.choose_language),
    path("healthz", views.healthz),
    path("readyz", monitoring.readyz),
    path("metrics", monitoring.scrape),
    path("", include("switchboard.accounts.urls")),
    path("admin/", admin.site.urls),
    path("api/v1/", include(api)),
    re_path(r"^api/", views.no_such_route),
]
