"""Runs each role until it is told to stop."""

import socket
import threading
from typing import Any

from artifactbridge.core.discovery import app_modules
from artifactbridge.core.sweep import run_sweeps

WORKER_THREADS = 4


def serve(listener: socket.socket) -> None:
    threading.Thread(target=_consumer().start, name="worker", daemon=True).start()
    threading.Thread(target=scheduler, name="scheduler", daemon=True).start()
    web(listener, 1)


def web(listener: socket.socket, workers: int) -> None:
    import uvicorn
    from uvicorn.supervisors import Multiprocess

    config = uvicorn.Config(
        "artifactbridge.asgi:application",
        workers=workers,
        lifespan="off",
        ws="none",
        log_config=None,
        # Addresses can hold one-time links.
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    if workers == 1:
        uvicorn.Server(config).run([listener])
    else:
        Multiprocess(config, sockets=[listener]).run()


def worker() -> None:
    _consumer().start()


def scheduler() -> None:
    run_sweeps(threading.Event())


def _consumer() -> Any:
    from artifactbridge.core.queue import app

    app_modules("tasks")
    return app.WorkController(
        pool_cls="threads",
        concurrency=WORKER_THREADS,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
