"""Group commit for SQLite, whose one writer would otherwise wait for the disk once a write."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial, wraps
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

from django.db import DatabaseError, transaction

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Write:
    call: Callable[[], Any]
    outcome: Future[Any] = field(default_factory=Future)
    # Gets a value once the write is settled, or is the one to lead the next commit.
    turn: SimpleQueue[None] = field(default_factory=SimpleQueue)


# The first one's thread commits all that it finds here.
_waiting: list[Write] = []
_lock = threading.Lock()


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
        own = Write(partial(write, *args, **kwargs))
        with _lock:
            _waiting.append(own)
            is_first = len(_waiting) == 1
        if not is_first:
            own.turn.get()
        if not own.outcome.done():
            _lead()
        result: T = own.outcome.result()
        return result

    return committed


def _lead() -> None:
    batch = _waiting.copy()
    try:
        _commit(batch)
    finally:
        with _lock:
            del _waiting[: len(batch)]
            next_leader = _waiting[:1]
        for write in [*next_leader, *batch[1:]]:
            write.turn.put(None)


def _commit(batch: list[Write]) -> None:
    try:
        with transaction.atomic():
            settlements = [_attempt(write.call, write.outcome) for write in batch]
    except BaseException as error:
        settlements = [partial(write.outcome.set_exception, error) for write in batch]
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
