"""Group commit for SQLite, whose one writer would otherwise wait for the disk once a write."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DatabaseError, transaction

P = ParamSpec("P")
T = TypeVar("T")
Write = tuple[Callable[[], Any], Future[Any]]

_waiting: deque[Write] = deque()
_leader = threading.Lock()


def group_commit(write: Callable[P, T]) -> Callable[P, T]:
    """As `transaction.atomic`, but writes that wait together share one durable commit.

    Each has its own savepoint, and returns only after that commit. It may run on another
    waiter's thread. PostgreSQL groups commits by itself.
    """

    @wraps(write)
    def committed(*args: P.args, **kwargs: P.kwargs) -> T:
        connection = transaction.get_connection()
        if connection.vendor != "sqlite" or connection.in_atomic_block:
            with transaction.atomic():
                return write(*args, **kwargs)
        outcome: Future[T] = Future()
        _waiting.append((partial(write, *args, **kwargs), outcome))
        with _leader:
            if not outcome.done():
                _commit([_waiting.popleft() for _ in range(len(_waiting))])
        return outcome.result()

    return committed


def _commit(batch: list[Write]) -> None:
    try:
        with transaction.atomic():
            settlements = [_attempt(*write) for write in batch]
    except BaseException as error:
        settlements = [partial(outcome.set_exception, error) for _, outcome in batch]
    for settle in settlements:
        settle()


def _attempt(write: Callable[[], Any], outcome: Future[Any]) -> Callable[[], None]:
    try:
        with transaction.atomic():
            return partial(outcome.set_result, write())
    except Exception as error:
        if transaction.get_rollback():
            # A full disk, say, has undone the earlier writes of this batch too.
            raise error if isinstance(error, DatabaseError) else DatabaseError(error) from None
        return partial(outcome.set_exception, error)
