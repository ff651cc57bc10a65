"""Sends wake-up calls off the caller's thread.

Rows are the truth and a sweep finds whatever a lost call leaves, so no request waits for Redis
or fails with it.
"""

import logging
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor

logger = logging.getLogger(__name__)
PUBLISH_TIMEOUT = 0.2


class Doorbell:
    """Calls `publish` for each ring; equal rings that are still waiting count as one."""

    def __init__(self, name: str, publish: Callable[..., object]) -> None:
        self._name = name
        self._publish = publish
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=name)
        self._lock = threading.Lock()
        self._waiting: set[tuple[Hashable, ...]] = set()
        self._is_failing = False

    def ring(self, *message: Hashable) -> None:
        with self._lock:
            if message in self._waiting:
                return
            self._waiting.add(message)
        self._thread.submit(self._send, message)

    def _send(self, message: tuple[Hashable, ...]) -> None:
        with self._lock:
            self._waiting.discard(message)
        try:
            self._publish(*message)
        except Exception as error:
            if not self._is_failing:
                logger.warning("Cannot publish %s (%s); polling instead", self._name, error)
            self._is_failing = True
        else:
            self._is_failing = False
