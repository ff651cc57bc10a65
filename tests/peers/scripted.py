"""An A2A peer that answers, or misbehaves, exactly as a test says.

    with ScriptedPeer("0.3") as peer:
        peer.on["message/send"] = lambda params: {"kind": "message", "parts": […]}
        peer.on["tasks/get"] = RpcError(-32603, "boom", 500)
        peer.on["tasks/cancel"] = HalfBody()

A value in `on` is a result, an `RpcError` or a `Misbehaviour`, or a function of the params that
returns one. Methods go by their names on the wire. `peer.card` may be edited, or replaced by a
`Misbehaviour`. `peer.requests` has each authenticated call; `peer.headers_seen` has the headers
of every request, card fetches and refused calls included.
"""

import json
from dataclasses import dataclass, field
from email.message import Message
from typing import NamedTuple

from .loopback import HttpPeer
from .wire import CARD_PATHS, RpcError, parse_call, render_card, render_task, success


class Call(NamedTuple):
    method: str
    params: dict
    headers: Message


class Misbehaviour:
    def perform(self, request, rpc_id, stopped):
        raise NotImplementedError


def _finished_task():
    return {"task": render_task("task-1", "context-1", "COMPLETED", "Done.")}


@dataclass
class HalfBody(Misbehaviour):
    """Half of a JSON answer, then a close. With no declared length, only the JSON is wrong."""

    result: object = field(default_factory=_finished_task)
    declare_length: bool = True

    def perform(self, request, rpc_id, stopped):
        body = json.dumps(success(rpc_id, self.result)).encode()
        request.begin(200, "application/json", len(body) if self.declare_length else None)
        request.wfile.write(body[: len(body) // 2])


class HangUp(Misbehaviour):
    """Reads the request and closes with no bytes."""

    def perform(self, request, rpc_id, stopped):
        request.close_connection = True


@dataclass
class Drip(Misbehaviour):
    """A valid answer, one byte every `interval` seconds."""

    result: object = field(default_factory=_finished_task)
    interval: float = 1

    def perform(self, request, rpc_id, stopped):
        body = json.dumps(success(rpc_id, self.result)).encode()
        request.begin(200, "application/json", len(body))
        for byte in body:
            request.wfile.write(bytes([byte]))
            if stopped.wait(self.interval):
                return


class Endless(Misbehaviour):
    """A JSON string that never closes. Its pace is capped, to spare a client with no limit."""

    def perform(self, request, rpc_id, stopped):
        request.begin(200, "application/json")
        request.wfile.write(json.dumps(success(rpc_id, "")).encode().removesuffix(b'"}'))
        while not stopped.wait(0.002):
            request.wfile.write(b"x" * 65_536)


class Stall(Misbehaviour):
    """Sends nothing, and holds the connection until the peer stops."""

    def perform(self, request, rpc_id, stopped):
        stopped.wait()


@dataclass
class HtmlPage(Misbehaviour):
    """An HTTP status with an HTML body. `headers` can add a Location or a Retry-After."""

    status: int = 502
    headers: dict = field(default_factory=dict)

    def perform(self, request, rpc_id, stopped):
        request.send_response(self.status)
        for name, value in {"Content-Type": "text/html", **self.headers}.items():
            request.send_header(name, value)
        request.end_headers()
        request.wfile.write(f"<html><body><h1>{self.status}</h1></body></html>".encode())


@dataclass
class EventStream(Misbehaviour):
    """An SSE event for each result, then a close: early, unless the last result is final."""

    results: list = field(default_factory=list)

    def perform(self, request, rpc_id, stopped):
        request.begin(200, "text/event-stream")
        for result in self.results:
            request.send_event(success(rpc_id, result))


class ScriptedPeer(HttpPeer):
    def __init__(self, version="1.0", streaming=False, **options):
        assert version in ("1.0", "0.3")
        super().__init__(**options)
        self.on = {}
        self.requests = []
        self.headers_seen = []
        url = f"{self.url}/"
        self.card = render_card("scripted", url, streaming=streaming, secured=version == "1.0")
        if version == "0.3":
            del self.card["supportedInterfaces"]
            self.card |= {
                "url": url,
                "protocolVersion": "0.3.0",
                "preferredTransport": "JSONRPC",
                "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
                "security": [{"bearer": []}],
            }

    def handle_get(self, request):
        self.headers_seen.append(request.headers)
        if not request.path.endswith(CARD_PATHS):
            request.send_json({"error": "not found"}, 404)
        elif isinstance(self.card, Misbehaviour):
            self.card.perform(request, None, self.stopped)
        else:
            request.send_json(self.card)

    def handle_post(self, request):
        self.headers_seen.append(request.headers)
        if not self.accepts(request.headers.get("Authorization")):
            request.send_json({"error": "unauthorized"}, 401)
            return
        call = {}
        try:
            call = parse_call(request.body)
            answer = self._answer(Call(call.get("method"), call.get("params"), request.headers))
        except RpcError as error:
            answer = error
        if isinstance(answer, RpcError):
            answer.send(request, call.get("id"))
        elif isinstance(answer, Misbehaviour):
            answer.perform(request, call.get("id"), self.stopped)
        else:
            request.send_json(success(call.get("id"), answer))

    def _answer(self, call):
        self.requests.append(call)
        if call.method in self.on:
            answer = self.on[call.method]
            return answer(call.params) if callable(answer) else answer
        if call.method in ("GetTask", "tasks/get"):
            return RpcError(-32001, "Task not found")
        return RpcError(-32601, "Method not found")
