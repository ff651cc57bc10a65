"""Lookups that wait together share one query and one hop to a thread."""

import asyncio
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Generic, TypeVar

from artifactbridge.core.threads import DatabaseThreads

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Gathered(Generic[K, V]):
    """Nothing is kept: a lookup is answered only by a query that began after it was made."""

    def __init__(self, name: str, read: Callable[[Collection[K]], Mapping[K, V]]) -> None:
        self._read = read
        self._thread = DatabaseThreads(name, 1)
        self._waiting: list[tuple[K, asyncio.Future[V | None]]] = []
        self._reading: asyncio.Task[None] | None = None

    def get(self, key: K) -> asyncio.Future[V | None]:
        found: asyncio.Future[V | None] = asyncio.get_running_loop().create_future()
        self._waiting.append((key, found))
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._read_in_turns())
        return found

    async def _read_in_turns(self) -> None:
        while self._waiting:
            turn, self._waiting = self._waiting, []
            try:
                values = await self._thread.run(self._read, {key for key, _ in turn})
            except Exception as error:
                for _, found in turn:
                    if not found.cancelled():
                        found.set_exception(error)
            else:
                for key, found in turn:
                    if not found.cancelled():
                        found.set_result(values.get(key))
