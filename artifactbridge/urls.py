"""Each app's `urls` module may offer `urlpatterns` (pages) and `api_patterns` (/api/v1/)."""

from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

from artifactbridge.core.discovery import app_modules

_modules = app_modules("urls")
_api = [route for module in _modules for route in getattr(module, "api_patterns", [])]

urlpatterns = [
    path("api/v1/schema", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("api/v1/", include((_api, "api"))),
    *(route for module in _modules for route in getattr(module, "urlpatterns", [])),
]

handler400 = "artifactbridge.ui.errors.bad_request"
handler403 = "artifactbridge.ui.errors.forbidden"
handler404 = "artifactbridge.ui.errors.not_found"
handler500 = "artifactbridge.ui.errors.server_error"
