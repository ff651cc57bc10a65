"""Copies every table to and from rows of JSON that read the same on SQLite and PostgreSQL.

The models come from the migrations that a database has, not from today's code, so any later
version can copy it. Rows bypass `save` and signals, and secrets stay encrypted.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, models
from django.db.models.functions import Cast

from artifactbridge.core import fulltext
from artifactbridge.core.secrets import EncryptedField

Row = Sequence[Any]
# A row may hold a file of several megabytes.
BATCH = 25
COPIED_AS_TEXT = (EncryptedField, models.JSONField)


@dataclass(frozen=True)
class ModelTable:
    model: type[models.Model]

    @property
    def name(self) -> str:
        return self.model._meta.db_table

    @property
    def fields(self) -> list[Any]:
        return sorted(self.model._meta.local_concrete_fields, key=lambda field: field.attname)

    def read(self) -> Iterator[Row]:
        columns = [
            Cast(field.name, models.TextField())
            if isinstance(field, COPIED_AS_TEXT)
            else field.name
            for field in self.fields
        ]
        return self.model._base_manager.order_by().values_list(*columns).iterator(BATCH)

    def write(self, rows: Iterable[Row]) -> None:
        fields, quoted = self.fields, connection.ops.quote_name
        columns = ", ".join(quoted(field.column) for field in fields)
        places = ", ".join(["%s"] * len(fields))
        _insert(
            f"INSERT INTO {quoted(self.name)} ({columns}) VALUES ({places})",
            ([_stored(*pair) for pair in zip(fields, row, strict=True)] for row in rows),
        )


@dataclass(frozen=True)
class TermsTable:
    """A full-text index: a `*_terms` table of a row id and its words, in each database's form."""

    name: str

    def read(self) -> Iterator[Row]:
        words = "array_to_string(tsvector_to_array(terms), ' ')"
        words = "terms" if connection.vendor == "sqlite" else words
        with connection.chunked_cursor() as cursor:
            cursor.execute(f"SELECT rowid, {words} FROM {self.name}")
            while rows := cursor.fetchmany(BATCH):
                yield from rows

    def write(self, rows: Iterable[Row]) -> None:
        for batch in _batches(rows):
            fulltext.store(self.name, batch)


Table = ModelTable | TermsTable


def all_tables(apps: Apps) -> list[Table]:
    existing = connection.introspection.table_names()
    stored = [m for m in apps.get_models(include_auto_created=True) if not m._meta.proxy]
    return [
        *(ModelTable(model) for model in stored if model._meta.db_table in existing),
        *(TermsTable(name) for name in existing if name.endswith("_terms")),
    ]


def empty(tables: list[Table]) -> None:
    names = [table.name for table in tables]
    _execute(connection.ops.sql_flush(no_style(), names))


def continue_numbering(tables: list[Table]) -> None:
    stored = [table.model for table in tables if isinstance(table, ModelTable)]
    _execute(connection.ops.sequence_reset_sql(no_style(), stored))


def _stored(field: Any, value: Any) -> Any:
    if value is None or isinstance(field, COPIED_AS_TEXT):
        return value
    return field.get_db_prep_save(field.to_python(value), connection)


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, BATCH)):
        yield batch


def _insert(statement: str, rows: Iterable[Row]) -> None:
    with connection.cursor() as cursor:
        for batch in _batches(rows):
            cursor.executemany(statement, batch)


def _execute(statements: Iterable[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
