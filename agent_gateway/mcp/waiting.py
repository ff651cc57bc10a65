"""Holds a request on the event loop, with no thread or connection, until its answer is ready."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, suppress

from starlette.requests import ClientDisconnect
from starlette.types import Receive

from agent_gateway.mcp.protocol import Held, Reply
from artifactbridge.core.errors import TooMany

Look = Callable[[], Awaitable[Reply | Held]]
Listen = Callable[[object, Callable[[], object]], AbstractContextManager[None]]

MAX_WAITS_PER_CALLER = 50
# A notice can be lost, and none is sent when a token is revoked.
LOOK_EVERY = 1.0
# However busy a topic is, a waiter rests this long between looks.
REST = 0.05


class Waiter:
    def __init__(self, listen: Listen, is_stopping: Callable[[], bool]) -> None:
        self._listen, self._is_stopping = listen, is_stopping
        self._waits: Counter[str] = Counter()

    async def wait(self, caller: str, held: Held, look: Look, receive: Receive) -> Reply:
        """`look` handles the whole request again, so each look checks the caller afresh."""
        if held.seconds <= 0:
            return held.reply
        if self._waits[caller] >= MAX_WAITS_PER_CALLER:
            raise TooMany(f"This token already has {MAX_WAITS_PER_CALLER} calls waiting.")
        self._waits[caller] += 1
        # The body has been read, so the next message can only be the disconnect.
        hung_up = asyncio.ensure_future(receive())
        try:
            return await self._watch(held, look, hung_up.done)
        finally:
            hung_up.cancel()
            self._waits -= Counter([caller])

    async def _watch(self, held: Held, look: Look, has_hung_up: Callable[[], bool]) -> Reply:
        loop, changed = asyncio.get_running_loop(), asyncio.Event()
        deadline = loop.time() + held.seconds
        with self._listen(held.topic, lambda: loop.call_soon_threadsafe(changed.set)):
            # The first look covers what changed before listening began.
            while isinstance(latest := await look(), Held):
                if loop.time() >= deadline or self._is_stopping():
                    return latest.reply
                await asyncio.sleep(REST)
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), min(LOOK_EVERY, deadline - loop.time()))
                changed.clear()
                if has_hung_up():
                    raise ClientDisconnect
        return latest
