"""A full-text table holds a row id and its words: FTS5 on SQLite, a tsvector on PostgreSQL."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection

_INSERT = {
    "sqlite": "INSERT OR REPLACE INTO {table} (rowid, terms) VALUES (%s, %s)",
    "postgresql": "INSERT INTO {table} VALUES (%s, array_to_tsvector(string_to_array(%s, ' ')))"
    " ON CONFLICT (rowid) DO UPDATE SET terms = excluded.terms",
}


def store(table: str, rows: Sequence[Sequence[Any]]) -> None:
    """Each row is an id, and words with a space between them."""
    with connection.cursor() as cursor:
        cursor.executemany(_INSERT[connection.vendor].format(table=table), rows)


def forget(table: str, row_id: int) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table} WHERE rowid = %s", [row_id])


def all_of(words: Iterable[str]) -> str:
    """A query for the rows that hold every word. The words have no quotes in them."""
    quote, joint = ('"', " AND ") if connection.vendor == "sqlite" else ("'", " & ")
    return joint.join(quote + word + quote for word in words)
