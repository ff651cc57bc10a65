"""The ORM's SQL, compiled once for the hot paths: building a query costs ten times its run.

Only the SQL text is kept. Every run reads the database as it is now.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Expression, QuerySet, query, sql

from artifactbridge.core import driver

M = TypeVar("M", bound=models.Model)
# Their values go to the driver as they are.
PLAIN_FIELDS = {
    models.BooleanField,
    models.CharField,
    models.PositiveBigIntegerField,
    models.PositiveIntegerField,
    models.TextField,
}


class Param(Expression):
    """A value to be given by name each time the query runs. It is a UUID unless told."""

    def __init__(self, name: str, field: "models.Field[Any, Any] | None" = None) -> None:
        super().__init__(output_field=field or models.UUIDField())
        self.name = name
        kind = type(getattr(self.output_field, "target_field", self.output_field))
        self.is_plain, self.is_uuid = kind in PLAIN_FIELDS, kind is models.UUIDField

    def prepared(self, value: Any, connection: Any) -> Any:
        if value is None or (self.is_plain and type(value) in (str, int, bool)):
            return value
        if self.is_uuid and type(value) is UUID:
            return value.hex if connection.vendor == "sqlite" else value
        return self.output_field.get_db_prep_save(value, connection)

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


class Params(Param):
    """For `__in`: any number of texts, given by name each time the query runs."""

    def __init__(self, name: str) -> None:
        super().__init__(name, models.CharField())

    def prepared(self, value: Any, connection: Any) -> Any:
        return json.dumps([*value]) if connection.vendor == "sqlite" else [*value]

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "(SELECT value FROM json_each(%s))", [self]

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "(SELECT unnest(%s::text[]))", [self]


def _bound(params: Sequence[Any], values: dict[str, Any], connection: Any) -> list[Any]:
    return [
        param.prepared(values[param.name], connection) if isinstance(param, Param) else param
        for param in params
    ]


def _execute(statement: str, params: Sequence[Any], values: dict[str, Any]) -> Any:
    connection = connections[DEFAULT_DB_ALIAS]
    return driver.execute(connection, statement, _bound(params, values, connection))


class Compiled(Generic[M]):
    """Wraps a function that builds a queryset with `Param`s in it."""

    def __init__(self, build: Callable[[], QuerySet[M, Any]]) -> None:
        self._build = build

    @cached_property
    def _plan(self) -> tuple[Any, str, tuple[Any, ...], Any]:
        compiler = self._build().query.get_compiler(DEFAULT_DB_ALIAS)
        statement, params = compiler.as_sql()
        columns = [column for column, _, _ in compiler.select[: compiler.col_count]]
        return compiler, statement, tuple(params), compiler.get_converters(columns)

    @cached_property
    def _shape(self) -> tuple[type[M], list[str], list[Any]]:
        compiler = self._plan[0]
        info, select = compiler.klass_info, compiler.select
        related = query.get_related_populators(info, select, DEFAULT_DB_ALIAS)  # type: ignore[attr-defined]
        return info["model"], [select[i][0].target.attname for i in info["select_fields"]], related

    def rows(self, *, limit: int | None = None, **values: Any) -> list[Any]:
        """For a `values_list` queryset."""
        compiler, statement, params, converters = self._plan
        statement += "" if limit is None else f" LIMIT {limit:d}"
        return list(compiler.apply_converters(_execute(statement, params, values), converters))

    def objects(self, **values: Any) -> list[M]:
        """For a queryset of models, with `select_related` but no annotations."""
        model, names, related = self._shape
        instances = []
        for row in self.rows(**values):
            instances.append(model.from_db(DEFAULT_DB_ALIAS, names, row[: len(names)]))
            for populator in related:
                populator.populate(row, instances[-1])
        return instances

    def get(self, **values: Any) -> M:
        for instance in self.objects(**values):
            return instance
        raise self._shape[0].DoesNotExist  # type: ignore[attr-defined]


class CompiledUpdate:
    """`queryset.update(**columns)`, where each column is set to the value of its own name."""

    def __init__(self, build: Callable[[], QuerySet[Any]], *columns: str) -> None:
        self._build, self._columns = build, columns

    @cached_property
    def _plan(self) -> tuple[str, Sequence[Any]]:
        queryset = self._build()
        field = queryset.model._meta.get_field
        update: Any = queryset.query.chain(sql.UpdateQuery)
        update.add_update_values({name: Param(name, field(name)) for name in self._columns})
        plan: tuple[str, Sequence[Any]] = update.get_compiler(DEFAULT_DB_ALIAS).as_sql()
        return plan

    def run(self, **values: Any) -> int:
        count: int = _execute(*self._plan, values)
        return count


@cache
def _updater(model: Any, columns: tuple[str, ...]) -> CompiledUpdate:
    return CompiledUpdate(lambda: model.objects.filter(pk=Param("pk", model._meta.pk)), *columns)


def update(row: models.Model, names: Iterable[str]) -> None:
    """As `row.save(update_fields=names)`."""
    field: Any = row._meta.get_field
    values = {field(name).attname: getattr(row, field(name).attname) for name in names}
    _updater(type(row), tuple(values)).run(pk=row.pk, **values)


@cache
def _insertion(model: type[models.Model]) -> tuple[str, list[Param]]:
    quote = connections[DEFAULT_DB_ALIAS].ops.quote_name
    fields = [field for field in model._meta.fields if field is not model._meta.auto_field]
    columns = ", ".join(quote(str(field.column)) for field in fields)
    places = ", ".join(["%s"] * len(fields))
    statement = f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({places})"
    return statement, [Param(field.attname, field) for field in fields]


def insert(row: models.Model, *, unless_taken: bool = False) -> bool:
    """As `row.save(force_insert=True)`, but an automatic id stays unset. Says if it inserted."""
    statement, params = _insertion(type(row))
    statement += " ON CONFLICT DO NOTHING" if unless_taken else ""
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return bool(_execute(statement, params, vars(row)))


def insert_many(rows: Sequence[models.Model]) -> None:
    """As `bulk_create`, for rows of one model."""
    if rows:
        statement, params = _insertion(type(rows[0]))
        connection = connections[DEFAULT_DB_ALIAS]
        bound = [_bound(params, vars(row), connection) for row in rows]
        driver.execute_many(connection, statement, bound)
