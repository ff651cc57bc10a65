"""The apps, middleware and REST conventions."""

INSTALLED_APPS = [
    "agent_gateway.demo",
    "agent_gateway.tools",
    "delegations.pages",
    "delegations.triggers",
    "delegations.lifecycle",
    "delegations.executors",
    "rooms",
    "spaces.catalog",
    "spaces.library",
    "artifactbridge.ops",
    "artifactbridge.inbox",
    "artifactbridge.workspaces",
    "artifactbridge.ui",
    "artifactbridge.core",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_cotton",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "lucide",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "artifactbridge.ui.errors.RefusalMiddleware",
]

ROOT_URLCONF = "artifactbridge.urls"
APPEND_SLASH = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "artifactbridge.core.rest.Pages",
    "DEFAULT_PARSER_CLASSES": ["artifactbridge.core.rest.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "artifactbridge.core.openapi.Schema",
    "EXCEPTION_HANDLER": "artifactbridge.core.rest.error_response",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    "URL_FORMAT_OVERRIDE": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "ArtifactBridge",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    # Enums stay inline: many unrelated fields are called `kind` or `state`.
    "POSTPROCESSING_HOOKS": [],
}
