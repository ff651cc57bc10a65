"""Lookups that wait together share one query and one hop to a thread."""

import asyncio
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Generic, TypeVar

from artifactbridge.core.threads import DatabaseThreads

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
Lookup = tuple[K, asyncio.Future[V | None]]

PATIENCE_SECONDS = 1.0


class Gathered(Generic[K, V]):
    """Nothing is kept: a lookup is answered only by a query that began after it was made.

    One connection serves them all. While it hangs they raise TimeoutError, so that their callers
    can go another way.
    """

    def __init__(self, name: str, read: Callable[[Collection[K]], Mapping[K, V]]) -> None:
        self._read = read
        self._thread = DatabaseThreads(name, 1)
        self._waiting: list[Lookup[K, V]] = []
        self._reading: asyncio.Task[None] | None = None
        self._is_stuck = False

    def get(self, key: K) -> asyncio.Future[V | None]:
        if self._is_stuck:
            raise TimeoutError
        found: asyncio.Future[V | None] = asyncio.get_running_loop().create_future()
        self._waiting.append((key, found))
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._read_in_turns())
        return found

    async def _read_in_turns(self) -> None:
        while self._waiting:
            turn, self._waiting = self._waiting, []
            alarm = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, self._give_up, turn)
            try:
                values = await self._thread.run(self._read, {key for key, _ in turn})
            except Exception as error:
                _fail(turn, error)
            else:
                for key, found in turn:
                    if not found.done():
                        found.set_result(values.get(key))
            finally:
                alarm.cancel()
                self._is_stuck = False

    def _give_up(self, turn: list[Lookup[K, V]]) -> None:
        self._is_stuck = True
        _fail([*turn, *self._waiting], TimeoutError())
        self._waiting = []


def _fail(lookups: list[Lookup[K, V]], error: Exception) -> None:
    for _, found in lookups:
        if not found.done():
            found.set_exception(error)
