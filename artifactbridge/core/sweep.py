"""The scheduler: short periodic looks for due rows, which ring the tasks that do the work."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from artifactbridge.core.discovery import app_modules
from artifactbridge.core.threads import DATABASE_DOWN, reconnecting

logger = logging.getLogger(__name__)


@dataclass
class Sweep:
    look: Callable[[], None]
    seconds: float
    due: float = 0


SWEEPS: list[Sweep] = []


def every(*, seconds: float) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Declares a sweep, in an app's `tasks` module. It must be quick and safe to run twice."""

    def register(look: Callable[[], None]) -> Callable[[], None]:
        SWEEPS.append(Sweep(look, seconds))
        return look

    return register


def run_sweeps(stop: threading.Event) -> None:
    app_modules("tasks")
    while not stop.is_set():
        for sweep in SWEEPS:
            if sweep.due <= time.monotonic():
                sweep.due = time.monotonic() + sweep.seconds
                try:
                    reconnecting(sweep.look)
                except DATABASE_DOWN as error:
                    logger.warning("The database is not answering: %s", error)
                except Exception:
                    logger.exception("The sweep %s failed", sweep.look.__name__)
        stop.wait(max(0, min(sweep.due for sweep in SWEEPS) - time.monotonic()))
