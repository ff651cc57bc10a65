"""Quicker forms of the conversions that took half of a compiled query's time on SQLite."""

import sqlite3
from datetime import datetime
from functools import lru_cache
from typing import Any
from uuid import UUID

import msgspec
from django.db.backends.sqlite3 import base, operations

# Django stores times in UTC, without the offset.
sqlite3.register_converter("datetime", lambda text: datetime.fromisoformat(f"{text.decode()}Z"))
# Statements for a varying number of rows can be huge, and seldom come again.
LONGEST_KEPT = 8000


@lru_cache(1000)
def _with_question_marks(statement: str) -> str:
    return str(base.FORMAT_QMARK_REGEX.sub("?", statement).replace("%%", "%"))


class Cursor(base.SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        if param_names is None and len(query) <= LONGEST_KEPT:
            return _with_question_marks(query)
        return str(super().convert_query(query, param_names=param_names))  # type: ignore[misc]


class Operations(operations.DatabaseOperations):
    def convert_datetimefield_value(self, value: Any, expression: Any, connection: Any) -> Any:
        # A column's value has been through the converter above; an expression's is still text.
        if isinstance(value, str):
            return super().convert_datetimefield_value(value, expression, connection)
        return value

    def convert_uuidfield_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return None if value is None else msgspec.convert(value, UUID)
