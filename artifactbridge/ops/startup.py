"""What must be true before a command starts. Each refusal is one line that names the fix."""

import logging
import os
import sys
from contextlib import suppress

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from artifactbridge.ops import backups, database, health, keys, locks
from artifactbridge.ops.files import whole_file

logger = logging.getLogger(__name__)


def prepare(role: str) -> None:
    if role != "serve":
        _require_shared_stores(role)
    elif not locks.hold("serve"):
        raise ImproperlyConfigured(
            f"Another `artifactbridge serve` is using {settings.DATA_DIR}:"
            " stop it, or set ARTIFACTBRIDGE_DATA_DIR to another folder."
        )
    if not locks.hold("maintenance", shared=True):
        raise ImproperlyConfigured("`restore` or `rotate-keys` is running: wait until it ends.")
    _allow_many_connections()
    _check_certificates()
    _check_redis()
    database.migrate()
    keys.check_and_record()
    backups.finish_restore()
    if role == "serve":
        with whole_file(settings.LOCAL_URL_FILE) as file:
            file.write(settings.LOCAL_URL.encode())


def prepare_maintenance() -> None:
    """A running role would go on using the keys and rows that it has read."""
    database.connect()
    if not locks.hold("maintenance") or database.has_other_users():
        raise ImproperlyConfigured(
            "ArtifactBridge is running: stop `serve`, or every `web`, `worker` and `scheduler`."
        )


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


def _allow_many_connections() -> None:
    """Each held call and each live stream is an open file, and the usual limit is 1,024."""
    if sys.platform != "win32":
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        # macOS may name a ceiling that it does not grant.
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def _check_certificates() -> None:
    if os.environ.get("SSL_CERT_FILE"):
        from artifactbridge.core.outbound import tls_context

        try:
            tls_context()
        except OSError as error:
            raise ImproperlyConfigured(
                f"Set SSL_CERT_FILE to a readable file of PEM certificates, or unset it. ({error})"
            ) from None


def _check_redis() -> None:
    """A Redis that is only away stops nothing: pages and REST work, and tasks wait for it."""
    if settings.REDIS_URL:
        import redis

        try:
            health.ping_redis()
        except (redis.AuthenticationError, redis.ResponseError) as error:
            raise ImproperlyConfigured(f"Redis refuses us: correct REDIS_URL. ({error})") from None
        except redis.RedisError as error:
            logger.warning("No task goes out until Redis answers: check REDIS_URL. (%s)", error)
