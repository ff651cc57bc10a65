"""Servers on a loopback port that stop at once and start again at the same address."""

import contextlib
import json
import os
import secrets
import socket
import struct
import threading
from http.server import BaseHTTPRequestHandler


def spawn(target, *args):
    thread = threading.Thread(target=target, args=args, daemon=True)
    thread.start()
    return thread


def _bind(port):
    bound = socket.socket()
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    bound.bind(("127.0.0.1", port))
    return bound


class Loopback:
    """A port and its life. `token` is random unless given; with `token=None` anyone is let in."""

    def __init__(self, *, token=..., ssl_context=None, port=0):
        self.token = secrets.token_urlsafe(24) if token is ... else token
        self.ssl_context = ssl_context
        self._socket = _bind(port)
        self.port = self._socket.getsockname()[1]
        self.url = f"{'https' if ssl_context else 'http'}://127.0.0.1:{self.port}"
        self.stopped = threading.Event()
        self.stopped.set()

    def start(self):
        if self.stopped.is_set():
            self.stopped = threading.Event()
            self._socket.listen(1024)
            self._serve()
        return self

    def stop(self):
        """End as a killed process does. The port stays reserved, and refuses connections."""
        if not self.stopped.is_set():
            self.stopped.set()
            self._halt()
            self._socket.close()
            self._socket = _bind(self.port)

    def restart(self):
        self.stop()
        self.start()

    def __enter__(self):
        return self.start()

    def __exit__(self, *exc_info):
        self.stop()
        self._socket.close()

    def accepts(self, authorization):
        return self.token is None or authorization == f"Bearer {self.token}"

    def _serve(self):
        raise NotImplementedError

    def _halt(self):
        raise NotImplementedError


class Request(BaseHTTPRequestHandler):
    """One HTTP/1.0 exchange, handed to the peer's `handle_get` or `handle_post`."""

    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.handle_get(self)

    def do_POST(self):
        # With no Content-Length (a chunked request) the body reads as empty.
        length = self.headers.get("Content-Length", "")
        self.body = self.rfile.read(int(length)) if length.isdigit() else b""
        self.server.handle_post(self)

    def begin(self, status, content_type, length=None):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()

    def send(self, status, content_type, body):
        self.begin(status, content_type, len(body))
        self.wfile.write(body)

    def send_json(self, payload, status=200):
        self.send(status, "application/json", json.dumps(payload).encode())

    def send_event(self, payload):
        self.wfile.write(f"data: {json.dumps(payload)}\n\n".encode())

    def log_message(self, *args):
        pass


class HttpPeer(Loopback):
    """A thread and a connection for each request."""

    def __init__(self, **options):
        super().__init__(**options)
        self._connections = set()
        self._connections_lock = threading.Lock()

    def handle_get(self, request):
        raise NotImplementedError

    def handle_post(self, request):
        raise NotImplementedError

    def cut(self):
        """Reset every open connection. The threads that serve them carry on unaware."""
        with self._connections_lock, socket.socket() as unconnected:
            for connection in self._connections:
                with contextlib.suppress(OSError):
                    linger = struct.pack("ii", 1, 0)
                    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
                    socket.socket.shutdown(connection, socket.SHUT_RD)
                    # Closes the socket, but keeps its number from reuse while a thread holds it.
                    os.dup2(unconnected.fileno(), connection.fileno(), inheritable=False)
            self._connections.clear()

    def _serve(self):
        self._acceptor = spawn(self._accept)

    def _halt(self):
        with contextlib.suppress(OSError):
            socket.create_connection(("127.0.0.1", self.port)).close()  # wakes accept()
        self._acceptor.join()
        self.cut()

    def _accept(self):
        while not self.stopped.is_set():
            with contextlib.suppress(OSError):
                connection, address = self._socket.accept()
                if self.ssl_context and not self.stopped.is_set():
                    connection = self.ssl_context.wrap_socket(
                        connection, server_side=True, do_handshake_on_connect=False
                    )
                with self._connections_lock:
                    self._connections.add(connection)
                spawn(self._exchange, connection, address)

    def _exchange(self, connection, address):
        with connection:
            try:
                with contextlib.suppress(OSError):  # the client hung up, or was cut off
                    Request(connection, address, self)
            finally:
                with self._connections_lock:
                    self._connections.discard(connection)
