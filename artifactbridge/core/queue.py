"""The Celery app. A message only says "look now"; it carries ids and may be lost or repeated."""

import logging
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from celery import Celery, Task
from django.conf import settings
from django.db import transaction

from artifactbridge.core import shutdown
from artifactbridge.core.doorbell import PUBLISH_TIMEOUT, Doorbell
from artifactbridge.core.threads import DATABASE_DOWN, reconnecting

logger = logging.getLogger(__name__)

# No Django fix-up: it would reconnect to the database around every task.
app = Celery("artifactbridge", fixups=[])
app.conf.update(
    broker_url=settings.REDIS_URL or "memory://",
    broker_transport_options={} if settings.REDIS_URL else {"polling_interval": 0.01},
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=0,
)


def job(work: Callable[..., None]) -> "Task[..., None]":
    """Declares a Celery task, in an app's `tasks` module. Start it with `ring`."""

    def run(*ids: str) -> None:
        with shutdown.delayed():
            try:
                if not shutdown.stopping.is_set():
                    reconnecting(work, *ids)
            except DATABASE_DOWN as error:
                logger.warning("The database is not answering: %s", error)

    return app.task(name=f"{work.__module__}.{work.__name__}")(run)


def ring(task: "Task[..., None] | str", *ids: object) -> None:
    """Asks a worker to run the task, or the task of that name, once this transaction commits."""
    name = task if isinstance(task, str) else task.name
    transaction.on_commit(partial(_doorbell.ring, name, *map(str, ids)))


@cache
def _producer() -> Any:
    impatient = {
        "socket_timeout": PUBLISH_TIMEOUT,
        "socket_connect_timeout": PUBLISH_TIMEOUT,
        "max_retries": 0,
    }
    return app.amqp.Producer(app.connection_for_write(transport_options=impatient))


def _publish(name: str, *ids: str) -> None:
    try:
        app.send_task(name, ids, producer=_producer(), ignore_result=True)
    except Exception:
        _producer.cache_clear()
        raise


_doorbell = Doorbell("tasks", _publish)
