"""What must be true before a role starts. Each refusal is one line that names the fix."""

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from artifactbridge.ops import database, locks


def prepare(role: str) -> None:
    if role != "serve":
        _require_shared_stores(role)
    elif not locks.hold("serve"):
        raise ImproperlyConfigured(
            f"Another `artifactbridge serve` is using {settings.DATA_DIR}:"
            " stop it, or set ARTIFACTBRIDGE_DATA_DIR to another folder."
        )
    database.migrate()


def _require_shared_stores(role: str) -> None:
    stores = {
        "DATABASE_URL=postgres://…": connection.vendor == "postgresql",
        "REDIS_URL=redis://…": settings.REDIS_URL,
    }
    if missing := [setting for setting, is_set in stores.items() if not is_set]:
        raise ImproperlyConfigured(
            f"`{role}` needs PostgreSQL and Redis: set {' and '.join(missing)},"
            " or run `artifactbridge serve`, which needs neither."
        )
