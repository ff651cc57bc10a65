"""A backup is one zip file: `manifest.json`, the keys, and a file of JSON lines for each table."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
from django.apps.registry import Apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model
from django.utils import timezone

from artifactbridge.ops import database, keys, tables
from artifactbridge.ops.files import whole_file
from artifactbridge.ops.models import UnfinishedRestore, UsedKey
from artifactbridge.ops.signals import backup_restored
from artifactbridge.settings.environment import SECRET_FILES

Migration = tuple[str, str]
DAMAGE = (BadZipFile, EOFError, KeyError, zlib.error, msgspec.DecodeError)


class Manifest(msgspec.Struct):
    made_at: datetime
    migrations: list[Migration]
    key_fingerprints: list[str]
    rows: dict[str, int]


def back_up(path: Path, *, with_keys: bool) -> Manifest:
    """Reads one snapshot, and holds up no writer. The file appears only once it is whole."""
    database.connect()
    with whole_file(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with _snapshot():
            manifest = _write_tables(archive)
        archive.writestr("manifest.json", msgspec.json.encode(manifest))
        if with_keys:
            _require_keys(manifest, "Run `backup` with the server's own settings")
            archive.writestr("encryption-keys", ",".join(settings.ENCRYPTION_KEYS))
            archive.writestr("secret-key", settings.SECRET_KEY)
    return manifest


@contextmanager
def _snapshot() -> Iterator[None]:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # Our `atomic` would take the write lock.
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
        else:
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield


def _write_tables(archive: ZipFile) -> Manifest:
    executor = database.executor()
    migrations = sorted(executor.loader.applied_migrations.keys() & executor.loader.graph.nodes)
    if not migrations:
        raise ImproperlyConfigured(
            "There is nothing to back up: set ARTIFACTBRIDGE_DATA_DIR and DATABASE_URL"
            " as they are for the server."
        )
    fingerprints = list(UsedKey.objects.values_list("pk", flat=True)) if _has(UsedKey) else []
    manifest = Manifest(timezone.now(), migrations, fingerprints, {})
    for table in tables.all_tables(_apps_at(executor, migrations)):
        manifest.rows[table.name] = 0
        with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as file:
            for row in table.read():
                file.write(msgspec.json.encode(row) + b"\n")
                manifest.rows[table.name] += 1
    return manifest


def restore(path: Path, *, replace: bool, resume_queue: bool) -> Manifest:
    """All rows arrive in one transaction, so a failure leaves the database's rows as they were."""
    try:
        with ZipFile(path) as archive:
            manifest = msgspec.json.decode(archive.read("manifest.json"), type=Manifest)
            _restore(archive, manifest, replace=replace, resume_queue=resume_queue)
    except DAMAGE as error:
        raise ImproperlyConfigured(
            f"{path} is damaged or is not a backup, so nothing was restored. ({error})"
        ) from None
    except DatabaseError as error:
        raise ImproperlyConfigured(f"The database refused the backup's rows: {error}") from None
    database.migrate()
    finish_restore()
    return manifest


def _restore(archive: ZipFile, manifest: Manifest, *, replace: bool, resume_queue: bool) -> None:
    executor = database.executor()
    _require_restorable(executor, manifest, replace=replace)
    has_keys = "encryption-keys" in archive.namelist()
    if has_keys and not keys.are_in_environment():
        # The old ones stay, in case the restore fails.
        keys.store(archive.read("encryption-keys").decode().split(",") + settings.ENCRYPTION_KEYS)
    source = "the backup's file `encryption-keys`" if has_keys else "the installation that made it"
    _require_keys(manifest, f"Add those of {source} to {keys.VARIABLE}")
    applied = executor.loader.applied_migrations
    if missing := [migration for migration in manifest.migrations if migration not in applied]:
        plan = dict.fromkeys(n for m in missing for n in executor.loader.graph.forwards_plan(m))
        steps = [(executor.loader.graph.nodes[n], False) for n in plan if n not in applied]
        executor.migrate(missing, plan=steps)
    apps = _apps_at(executor, manifest.migrations)
    every_table = tables.all_tables(apps)
    with transaction.atomic():
        tables.empty(every_table)
        for table in every_table:
            with archive.open(f"tables/{table.name}.jsonl") as lines:
                table.write(map(msgspec.json.decode, lines))
        tables.continue_numbering(every_table)
        if not resume_queue:
            apps.get_model("ops", "UnfinishedRestore").objects.create()
    # PostgreSQL would otherwise plan for empty tables until its next automatic look.
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
    if has_keys:
        with whole_file(SECRET_FILES["ARTIFACTBRIDGE_SECRET_KEY"]) as file:
            file.write(archive.read("secret-key"))


def finish_restore() -> None:
    """Every role calls this as it starts, in case `restore` was cut off."""
    if UnfinishedRestore.objects.exists():
        with transaction.atomic():
            if UnfinishedRestore.objects.all().delete()[0]:
                backup_restored.send(None)


def _require_restorable(executor: MigrationExecutor, manifest: Manifest, *, replace: bool) -> None:
    from artifactbridge.workspaces.models import Workspace

    known, wanted = executor.loader.graph.nodes.keys(), set(manifest.migrations)
    elsewhere = "set ARTIFACTBRIDGE_DATA_DIR to a new folder, or DATABASE_URL to an empty database"
    if wanted - known:
        problem = "A newer version of ArtifactBridge made this backup: restore it with that one."
    elif (executor.loader.applied_migrations.keys() & known) - wanted:
        problem = f"The backup is from an older version than this database: {elsewhere}."
    elif not replace and _has(Workspace) and Workspace.objects.exists():
        problem = f"This installation has data: {elsewhere}, or pass --replace to discard it."
    else:
        return
    raise ImproperlyConfigured(problem)


def _require_keys(manifest: Manifest, fix: str) -> None:
    if keys.lacking(manifest.key_fingerprints):
        raise ImproperlyConfigured(f"The stored secrets need other encryption keys. {fix}.")


def _has(model: type[Model]) -> bool:
    return model._meta.db_table in connection.introspection.table_names()


def _apps_at(executor: MigrationExecutor, migrations: list[Migration]) -> Apps:
    return executor.loader.project_state(migrations).apps
