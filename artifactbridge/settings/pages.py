"""Templates, static files and the content security policy."""

TEMPLATES = [
    {
        "NAME": "django",
        "BACKEND": "artifactbridge.ui.engine.Engine",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "artifactbridge.ui.templatetags.ui",
            ],
        },
    }
]

CSRF_FAILURE_VIEW = "artifactbridge.ui.errors.csrf_failure"

STATIC_URL = "/static/"

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
        "img-src": ["'self'", "blob:"],
        "object-src": ["'none'"],
    }
}
