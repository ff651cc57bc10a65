"""uvicorn, as one process or several."""

import asyncio
import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Callable
from socket import socket

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.supervisors import Multiprocess

from artifactbridge.core.shutdown import stopping
from artifactbridge.ops import http

MAX_HEAD_BYTES = 64 * 1024


class BoundedHead(HttpToolsProtocol):
    """httptools would buffer a request's address and headers without end."""

    _pending = 0

    def data_received(self, data: bytes) -> None:
        self._pending += len(data)
        super().data_received(data)
        if self._pending > MAX_HEAD_BYTES:
            self._refuse()

    def on_headers_complete(self) -> None:
        # What is pending may also hold the start of the body.
        if self._pending > MAX_HEAD_BYTES and self._head_bytes() > MAX_HEAD_BYTES:
            self._refuse()
            raise OverflowError  # stops the parser
        self._pending = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._pending = 0
        super().on_body(body)

    def shutdown(self) -> None:
        # The only notice that one of several processes gets. Streams and waits end on it.
        stopping.set()
        super().shutdown()

    def send_400_response(self, msg: str) -> None:
        if not self.transport.is_closing():
            super().send_400_response(msg)

    def _head_bytes(self) -> int:
        return len(self.url) + sum(len(name) + len(value) for name, value in self.headers)

    def _refuse(self) -> None:
        self.send_400_response(f"The address and headers are larger than {MAX_HEAD_BYTES:,} bytes.")


class Server(uvicorn.Server):
    before_closing: Callable[[], None] = stopping.set

    async def on_tick(self, counter: int) -> bool:
        self.should_exit |= stopping.is_set()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket] | None = None) -> None:
        await asyncio.to_thread(self.before_closing)
        await super().shutdown(sockets)


def loaded() -> Server:
    config = _config(http.application)
    config.load()
    return Server(config)


def run_several(listener: socket, workers: int) -> None:
    with tempfile.TemporaryDirectory(prefix="artifactbridge-metrics-") as counts:
        # Each process keeps its counts here, so that any of them can report the sum.
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = counts
        Multiprocess(_config(_child_application, workers), [listener]).run()


def _child_application() -> ASGIApp:
    """A child that outlived a killed parent would keep the port from the next start."""
    parent = multiprocessing.parent_process()
    assert parent is not None

    def stop_with_parent() -> None:
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_with_parent, name="parent", daemon=True).start()
    return http.application()


def _config(factory: Callable[[], ASGIApp], workers: int = 1) -> uvicorn.Config:
    return uvicorn.Config(
        factory,
        factory=True,
        workers=workers,
        http=BoundedHead,
        lifespan="off",
        ws="none",
        log_config=None,
        # Its own lines would show one-time links.
        access_log=False,
        proxy_headers=False,
        server_header=False,
        # Longer than proxies keep an idle connection, or they would reuse one as it closes.
        timeout_keep_alive=130,
        timeout_graceful_shutdown=5,
        # A child that is still importing on a busy machine is not hung.
        timeout_worker_healthcheck=60,
    )
