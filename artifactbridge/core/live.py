"""Tells listeners, in any process, that a topic changed. They then read the rows themselves.

A notice can be lost, so a listener also looks once a second.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction

from artifactbridge.core.doorbell import PUBLISH_TIMEOUT, Doorbell

if TYPE_CHECKING:
    import redis

logger = logging.getLogger(__name__)
CHANNEL = "artifactbridge.live"

_lock = threading.Lock()
_listeners: dict[str, set[Callable[[], object]]] = {}


def announce(topic: object) -> None:
    """Wakes the topic's listeners once this transaction commits."""
    deliver = _doorbell.ring if settings.REDIS_URL else _wake
    transaction.on_commit(partial(deliver, str(topic)))


@contextmanager
def listening(topic: object, wake: Callable[[], object]) -> Iterator[None]:
    """`wake` is called from any thread and must not block."""
    name = str(topic)
    with _lock:
        if settings.REDIS_URL:
            _subscribe_once()
        _listeners.setdefault(name, set()).add(wake)
    try:
        yield
    finally:
        with _lock:
            _listeners[name].discard(wake)
            if not _listeners[name]:
                del _listeners[name]


def _wake(topic: str) -> None:
    with _lock:
        listeners = list(_listeners.get(topic, ()))
    for wake in listeners:
        wake()


@cache
def _redis(timeout: float | None) -> "redis.Redis":
    import redis

    return redis.Redis.from_url(
        settings.REDIS_URL,
        socket_timeout=timeout,
        socket_connect_timeout=PUBLISH_TIMEOUT,
        socket_keepalive=True,
        decode_responses=True,
    )


@cache
def _subscribe_once() -> None:
    threading.Thread(target=_relay_from_redis, name="live", daemon=True).start()


def _relay_from_redis() -> None:
    import redis

    while True:
        try:
            with _redis(None).pubsub(ignore_subscribe_messages=True) as subscription:
                subscription.subscribe(CHANNEL)
                for message in subscription.listen():  # type: ignore[no-untyped-call]
                    _wake(message["data"])
        except redis.RedisError as error:
            logger.debug("Live updates are polling: %s", error)
            time.sleep(1)


_doorbell = Doorbell("live updates", lambda topic: _redis(PUBLISH_TIMEOUT).publish(CHANNEL, topic))
