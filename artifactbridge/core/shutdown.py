"""Lets a process that is told to stop start nothing new, and finish what must not be cut off."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from django.dispatch import Signal

from artifactbridge.core.threads import on_loop

stopping = threading.Event()
# Sent last, on the main thread of a process that stops in good order.
process_stopped = Signal()

# Work passes between threads and the loop, so one look may fall into a gap.
QUIET_LOOKS = 3

_unfinished: set[object] = set()


@contextmanager
def delayed() -> Iterator[Callable[[], None]]:
    """The process waits for this block, or until the function that it yields is called."""
    work = object()
    _unfinished.add(work)
    try:
        yield partial(_unfinished.discard, work)
    finally:
        _unfinished.discard(work)


def drain(seconds: float) -> bool:
    """Stops new work, and says whether the rest was finished in time."""
    stopping.set()
    return on_loop(_falls_quiet(time.monotonic() + seconds)).result()


async def _falls_quiet(deadline: float) -> bool:
    looks = 0
    while looks < QUIET_LOOKS and time.monotonic() < deadline:
        await asyncio.sleep(0.1)
        looks = 0 if _unfinished else looks + 1
    return not _unfinished
