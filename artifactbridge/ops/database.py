"""Reaches the database, and brings its tables up to this version."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from artifactbridge.ops import locks

MIGRATION_LOCK = int.from_bytes(b"artifact")


def connect() -> None:
    try:
        connection.ensure_connection()
    except DatabaseError as error:
        cause = str(error).partition("\n")[0]
        if connection.vendor == "sqlite":
            fix = f"check {connection.settings_dict['NAME']}, or restore a backup"
        else:
            fix = "start PostgreSQL, or correct DATABASE_URL"
        raise ImproperlyConfigured(f"Cannot open the database: {fix}. ({cause})") from None


def migrate() -> None:
    """Safe in any number of processes at once: one migrates while the others wait."""
    connect()
    if _is_behind():
        with _alone():
            if _is_behind():
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def executor() -> MigrationExecutor:
    """Refuses a database whose tables this version does not know."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    for app, name in loader.applied_migrations:
        if app in loader.migrated_apps and (app, name) not in loader.disk_migrations:
            raise ImproperlyConfigured(
                f"A newer version of ArtifactBridge has migrated this database ({app}.{name}):"
                " install that version, or restore a backup made by this one."
            )
    return executor


def has_other_users() -> bool:
    """Whether a role on any machine is connected to the same PostgreSQL database."""
    if connection.vendor == "sqlite":
        return False
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
            " AND application_name = 'artifactbridge' AND pid <> pg_backend_pid()"
        )
        return cursor.fetchone() is not None


def _is_behind() -> bool:
    current = executor()
    return bool(current.migration_plan(current.loader.graph.leaf_nodes()))


@contextmanager
def _alone() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with locks.waiting_for("migrate"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    try:
        yield
    finally:
        # The lock goes with the connection.
        connection.close()
