"""The ASGI entry point: bare handlers for the hot and long-lived paths, Django for the rest.

An app's `asgi` module offers `routes`, a dict from exact path to ASGI app.
"""

import os
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application
from starlette.types import ASGIApp, Receive, Scope, Send

from artifactbridge.core.bodies import with_limited_body
from artifactbridge.core.discovery import app_modules

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "artifactbridge.settings")

# Django's own ASGI handler opens a thread and a database connection for every request.
_django = with_limited_body(
    cast(ASGIApp, WSGIMiddleware(cast(Any, get_wsgi_application()), workers=12))
)
_routes: dict[str, ASGIApp] = {
    path: app for module in app_modules("asgi") for path, app in module.routes.items()
}


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "http":
        await _routes.get(scope["path"], _django)(scope, receive, send)
