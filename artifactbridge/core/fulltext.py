"""A full-text table holds a row id and its words: FTS5 on SQLite, a tsvector on PostgreSQL."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection

LATEST_ENTRIES = 500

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


def latest_first(table: str, query: str) -> str:
    """PostgreSQL's SQL for the `rowid`s that match the placeholder `query`, highest first.

    Its index cannot return matches in order. So the latest entries are read first, and the index
    is asked only if they hold too few matches, which means that the words are rare.
    """
    return f"""
        (SELECT rowid FROM (SELECT * FROM {table} ORDER BY rowid DESC LIMIT {LATEST_ENTRIES}) latest
         WHERE terms @@ {query}::tsquery)
        UNION ALL
        (SELECT rowid FROM (SELECT rowid FROM {table} WHERE terms @@ {query}::tsquery OFFSET 0) rare
         WHERE rowid < (
            SELECT rowid FROM {table} ORDER BY rowid DESC OFFSET {LATEST_ENTRIES - 1} LIMIT 1
         ) ORDER BY rowid DESC)"""
