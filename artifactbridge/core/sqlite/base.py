"""SQLite whose writers wait on one process lock instead of SQLite's sleep-and-retry."""

import threading
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

from artifactbridge.core.sqlite.conversions import Cursor, Operations

_writer = threading.Lock()
WAIT_SECONDS = 30


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = Operations
    _is_writer = False

    def create_cursor(self, name: str | None = None) -> Any:
        return self.connection.cursor(factory=Cursor)

    def _start_transaction_under_autocommit(self) -> None:
        if not _writer.acquire(timeout=WAIT_SECONDS):
            raise OperationalError("database is locked")
        self._is_writer = True
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._release()
            raise

    def _commit(self) -> None:
        # A failed commit is followed by a rollback, which releases the lock.
        super()._commit()  # type: ignore[misc]
        self._release()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._release()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._release()

    def _release(self) -> None:
        if self._is_writer:
            self._is_writer = False
            _writer.release()
