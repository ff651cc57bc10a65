"""Runs each role until SIGTERM or Ctrl-C, and then stops it in good order."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from socket import socket
from typing import NoReturn

from artifactbridge.core import shutdown
from artifactbridge.core.discovery import app_modules
from artifactbridge.core.sweep import run_sweeps
from artifactbridge.ops import health, interpreter

logger = logging.getLogger(__name__)

WORKER_THREADS = 4
# Longer than a connection may take to open.
DRAIN_SECONDS = 15
HEARTBEAT_SECONDS = 5

_has_failed = threading.Event()


def serve(listener: socket) -> NoReturn:
    from artifactbridge.ops import webserver

    _stop_on_signal()
    server = webserver.loaded()
    _in_background("worker", _consumer())
    _in_background("scheduler", _sweep)
    # A cloud runner calls back while its send is open, so the port closes after the sends are out.
    server.before_closing = _drain
    server.run([listener])
    _exit()


def web(listener: socket, workers: int) -> NoReturn:
    from artifactbridge.ops import webserver

    _stop_on_signal()
    if workers == 1:
        webserver.loaded().run([listener])
    else:
        webserver.run_several(listener, workers)
    _exit()


def worker(heartbeat: Path | None) -> NoReturn:
    _run_until_stopped("worker", _consumer(), heartbeat)


def scheduler(heartbeat: Path | None) -> NoReturn:
    _run_until_stopped("scheduler", _sweep, heartbeat)


def _run_until_stopped(name: str, work: Callable[[], object], heartbeat: Path | None) -> NoReturn:
    _stop_on_signal()
    _in_background(name, work)
    while not shutdown.stopping.is_set():
        if heartbeat and all(health.stores().values()):
            heartbeat.touch()
        shutdown.stopping.wait(HEARTBEAT_SECONDS)
    _drain()
    _exit()


def _consumer() -> Callable[[], object]:
    from artifactbridge.core.queue import app

    app_modules("tasks")
    interpreter.tune()
    return app.WorkController(
        pool_cls="threads",
        concurrency=WORKER_THREADS,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start


def _sweep() -> None:
    run_sweeps(shutdown.stopping)


def _stop_on_signal() -> None:
    """uvicorn takes the signals over while it runs, and raises them again afterwards."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: shutdown.stopping.set())


def _in_background(name: str, work: Callable[[], object]) -> None:
    """If the thread ends unasked the process ends too, so that its supervisor starts a new one."""

    def run() -> None:
        try:
            work()
        finally:
            if not shutdown.stopping.is_set():
                logger.critical("The %s has ended, so this process stops", name)
                _has_failed.set()
                shutdown.stopping.set()

    threading.Thread(target=run, name=name, daemon=True).start()


def _drain() -> None:
    if not shutdown.drain(DRAIN_SECONDS):
        logger.warning("Stopping with calls unfinished; the next start checks on their tasks")


def _exit() -> NoReturn:
    shutdown.process_stopped.send_robust(None)
    logger.info("Stopped")
    sys.stdout.flush()
    # Python's own exit would close the thread pools under the calls that are still held open.
    os._exit(_has_failed.is_set())
