"""Compiles a hot queryset to SQL once: building one costs ten times more than running it.

Only the SQL text is kept. Every run reads the database as it is now.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Expression, QuerySet


class Param(Expression):
    """A value to be given by name each time the query runs."""

    def __init__(self, name: str, field: "models.Field[Any, Any] | None" = None) -> None:
        super().__init__(output_field=field or models.UUIDField())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


class Compiled:
    """Wraps a function that builds a `values_list` queryset with `Param`s in it."""

    def __init__(self, build: Callable[[], QuerySet[Any, Any]]) -> None:
        self._build = build

    @cached_property
    def _plan(self) -> tuple[Any, str, tuple[Any, ...], Any]:
        compiler = self._build().query.get_compiler(DEFAULT_DB_ALIAS)
        sql, params = compiler.as_sql()
        columns = [column for column, _, _ in compiler.select[: compiler.col_count]]
        return compiler, sql, tuple(params), compiler.get_converters(columns)

    def rows(self, *, limit: int | None = None, **values: Any) -> list[Any]:
        compiler, sql, params, converters = self._plan
        connection = connections[DEFAULT_DB_ALIAS]
        bound = [
            param.output_field.get_db_prep_value(values[param.name], connection)
            if isinstance(param, Param)
            else param
            for param in params
        ]
        with connection.cursor() as cursor:
            cursor.execute(sql if limit is None else f"{sql} LIMIT {limit:d}", bound)
            return list(compiler.apply_converters(cursor.fetchall(), converters))
