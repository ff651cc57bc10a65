"""The bridges between event loops, which never touch the ORM, and the threads that do."""

import asyncio
import logging
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

from django.db import InterfaceError, OperationalError, connection

logger = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")

DATABASE_DOWN = (InterfaceError, OperationalError)


def reconnecting(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs ORM work on a long-lived thread, dropping a connection that has gone bad."""
    try:
        return work(*args, **kwargs)
    except DATABASE_DOWN:
        connection.close()
        raise


class DatabaseThreads:
    """A fixed pool, so that a process holds a fixed number of connections.

    A hop through it takes a third of the time of one through `run_in_executor`.
    """

    def __init__(self, name: str, size: int) -> None:
        self._name, self._size = name, size
        self._calls: SimpleQueue[tuple[asyncio.Future[Any], Callable[[], Any]]] = SimpleQueue()
        self._started = threading.Lock()

    async def run(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        if self._started.acquire(blocking=False):
            for _ in range(self._size):
                threading.Thread(target=self._work, name=self._name, daemon=True).start()
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._calls.put((outcome, partial(copy_context().run, work, *args, **kwargs)))
        return await outcome

    def _work(self) -> None:
        while True:
            _answer(*self._calls.get())


def _answer(outcome: asyncio.Future[T], call: Callable[[], T]) -> None:
    if outcome.cancelled():
        return
    try:
        settle = partial(outcome.set_result, reconnecting(call))
    except Exception as error:
        settle = partial(outcome.set_exception, error)
    # A loop that has closed has nobody waiting.
    with suppress(RuntimeError):
        outcome.get_loop().call_soon_threadsafe(lambda: outcome.cancelled() or settle())


_loop_lock = threading.Lock()
_running: set[Future[Any]] = set()


@cache
def _start_loop() -> asyncio.AbstractEventLoop:
    from uvicorn.loops.auto import auto_loop_factory

    loop = auto_loop_factory()()
    threading.Thread(target=loop.run_forever, name="outbound", daemon=True).start()
    return loop


def on_loop(call: Coroutine[Any, Any, T]) -> Future[T]:
    """Starts a coroutine on this process's outbound loop. Wait on the future, or use `spawn`."""
    with _loop_lock:
        loop = _start_loop()
    future = asyncio.run_coroutine_threadsafe(call, loop)
    _running.add(future)
    future.add_done_callback(_running.discard)
    return future


def spawn(call: Coroutine[Any, Any, T]) -> Future[T]:
    """As `on_loop`, for a call that nobody waits for: its failure is logged."""
    future = on_loop(call)
    future.add_done_callback(_log_failure)
    return future


def _log_failure(future: Future[Any]) -> None:
    if not future.cancelled() and (error := future.exception()):
        logger.error("A background call failed", exc_info=error)
