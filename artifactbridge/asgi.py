"""The ASGI entry point: bare handlers for the hot and long-lived paths, Django for the rest.

An app's `asgi` module offers `routes`, a dict from exact path to ASGI app.
"""

import os
from pathlib import Path
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from django.apps import apps
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.utils.module_loading import import_string
from servestatic import ServeStaticASGI
from starlette.types import ASGIApp, Receive, Scope, Send

from artifactbridge.core.discovery import app_modules
from artifactbridge.core.front_door import guarded

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "artifactbridge.settings")

# Django's own ASGI handler opens a thread and a database connection for every request.
_django = guarded(
    cast(ASGIApp, WSGIMiddleware(cast(Any, get_wsgi_application()), workers=12)),
    is_member=import_string("artifactbridge.workspaces.callers.is_member"),
)
# Served from the installed packages, so there is no collectstatic step.
_static = ServeStaticASGI(_django, max_age=300, allow_all_origins=False)
for _app in apps.get_app_configs():
    if (_folder := Path(_app.path, "static")).is_dir() and _app.name != "rest_framework":
        _static.add_files(_folder, prefix=settings.STATIC_URL)
_routes: dict[str, ASGIApp] = {
    path: app for module in app_modules("asgi") for path, app in module.routes.items()
}


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "http":
        await _routes.get(scope["path"], _static)(scope, receive, send)
