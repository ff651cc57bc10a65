"""A reverse proxy in front of a plain-HTTP peer. Register `proxy.url` in place of the peer's.

    with Hermes() as hermes, Proxy(hermes) as proxy:
        proxy.time_out(after=0.1)   # forward each POST, but answer 504 if the peer takes longer
        proxy.refuse()              # answer each POST with 502, and forward nothing
        proxy.forward()             # back to normal
        proxy.cut()                 # reset every open connection

`time_out` and `refuse` take `methods=["SendMessage"]` to spare other calls; `after=0` loses even
an instant answer. Stopping the proxy makes the peer unreachable while it keeps its tasks.
"""

import contextlib
import select
import socket

from .loopback import HttpPeer
from .plugin import json_object
from .scripted import HtmlPage


class Proxy(HttpPeer):
    def __init__(self, peer, **options):
        super().__init__(token=peer.token, **options)
        self.peer = peer
        self.forward()

    def forward(self):
        self._fault = (None, None, None)

    def time_out(self, after=0, methods=None):
        self._fault = (504, after, methods)

    def refuse(self, methods=None):
        self._fault = (502, None, methods)

    def handle_get(self, request):
        self._relay(request, b"", patience=None)

    def handle_post(self, request):
        status, patience, methods = self._fault
        if methods and (json_object(request.body) or {}).get("method") not in methods:
            status = patience = None
        if status == 502:
            self._error_page(request, 502)
        else:
            self._relay(request, request.body, patience)

    def _error_page(self, request, status):
        HtmlPage(status).perform(request, None, self.stopped)

    def _relay(self, request, body, patience):
        del request.headers["X-Forwarded-Proto"]
        request.headers["X-Forwarded-Proto"] = self.url.partition(":")[0]
        headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        head = f"{request.command} {request.path} HTTP/1.0\r\n{headers}\r\n"
        with socket.socket() as upstream:
            chunk = b""
            with contextlib.suppress(OSError):
                upstream.connect(("127.0.0.1", self.peer.port))
                upstream.sendall(head.encode("latin-1") + body)
                if patience is not None and not (patience and _answers(upstream, patience)):
                    self._error_page(request, 504)
                    return
                chunk = upstream.recv(65_536)
            if not chunk:
                self._error_page(request, 502)
            while chunk:
                request.wfile.write(chunk)
                chunk = upstream.recv(65_536)


def _answers(upstream, seconds):
    poll = select.poll()
    poll.register(upstream, select.POLLIN)
    return bool(poll.poll(seconds * 1000))
