"""Runs a statement on the driver's own cursor: Django's wrappers cost as much as a short query."""

from collections.abc import Sequence
from typing import Any


def execute(connection: Any, statement: str, params: Sequence[Any]) -> Any:
    """Returns a SELECT's rows, or another statement's row count."""
    with connection.wrap_database_errors:
        statement, cursor = _cursor_for(connection, statement)
        cursor.execute(statement, params)
        if not statement.startswith("SELECT"):
            return cursor.rowcount
        rows = cursor.fetchall()
        if connection.vendor == "postgresql":
            # Or a kept cursor would hold its rows until the statement next runs.
            cursor.pgresult.clear()
        return rows


def execute_many(connection: Any, statement: str, rows: Sequence[Sequence[Any]]) -> None:
    with connection.wrap_database_errors:
        statement, cursor = _cursor_for(connection, statement)
        # psycopg opens a pipeline for many, which costs more than one row does.
        if len(rows) == 1:
            cursor.execute(statement, rows[0])
        else:
            cursor.executemany(statement, rows)


def _cursor_for(connection: Any, statement: str) -> tuple[str, Any]:
    connection.close_if_health_check_failed()
    connection.validate_no_broken_transaction()
    if connection.connection is None:
        connection.ensure_connection()
    if connection.vendor == "postgresql":
        statement, cursor = _kept_cursor(connection, statement)
    else:
        cursor = connection.create_cursor()
    return statement, connection.make_debug_cursor(cursor) if connection.queries_logged else cursor


def _kept_cursor(connection: Any, statement: str) -> tuple[str, Any]:
    """psycopg keeps its converters while a cursor is given the very same string again."""
    session = connection.connection
    if getattr(connection, "kept_for", None) is not session:
        connection.kept_for, connection.kept_cursors = session, {}
        session.prepare_threshold = 1
    cursors: dict[str, tuple[str, Any]] = connection.kept_cursors
    if statement not in cursors:
        cursors[statement] = statement, _new_cursor(session)
    return cursors[statement]


def _new_cursor(session: Any) -> Any:
    import psycopg
    from psycopg.types.datetime import TimestamptzLoader

    # Bound by the server, so that PostgreSQL too plans the statement only once.
    cursor = psycopg.Cursor(session)
    # The compiled loader, in place of Django's subclass in Python. The session is in UTC.
    cursor.adapters.register_loader("timestamptz", TimestamptzLoader)
    return cursor
