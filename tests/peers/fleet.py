"""An A2A Fleet receiver: a coding CLI that sends a receipt now and its reply later.

    with FleetReceiver(name="codex") as receiver:   # or FleetReceiver(behaviour); see `turns`
        ...                                         # register receiver.url with its token, then
        receiver.configure(reply_url, reply_token)
        receiver.next_turn().finish("Done")         # returns once the callback is over

`turn.fail()` replies `[error] …`. A message waits `busy_wait` seconds for one of `max_turns` slots,
as long again for its context, and then gets `[busy] …`. `restart()` loses running turns with no
reply. `lost_acknowledgements = 1` makes the next callback arrive twice; `callbacks` has every try.
A handshake is answered with `handshake_reply` and listed in `handshakes`; set that to None to make
it an ordinary turn. The card names the bind address, so it is wrong behind a `Proxy`.
`synchronous=True` is Fleet's Hermes node, which replies in place.
"""

import threading
import time
import uuid
from collections import defaultdict
from typing import NamedTuple

import httpx

from .loopback import HttpPeer, spawn
from .plugin import default_trust
from .turns import Agent
from .wire import MAX_BODY, RpcError, parse_call, success

MAX_TEXT = 262_144
REPLY_ID_PREFIXES = {"claude-code": "cc", "opencode": "oc", "codex": "codex", "agy": "agy"}
HANDSHAKE_REPLY = "Role: executor. Directory: /srv/example-repo. Harness: loaded. Ready."


class Callback(NamedTuple):
    id: str
    context_id: str
    text: str
    status: int | None


def _message(context_id, text):
    return {"role": "agent", "contextId": context_id, "parts": [{"text": text}]}


class FleetReceiver(Agent, HttpPeer):
    def __init__(
        self,
        behaviour=None,
        *,
        name="claude-code",
        synchronous=False,
        max_turns=3,
        turn_timeout=None,
        busy_wait=600,
        retry_pauses=(0.5, 1),
        **options,
    ):
        super().__init__(behaviour, **options)
        self.name, self.synchronous, self.max_turns = name, synchronous, max_turns
        self.turn_timeout = turn_timeout or (120 if synchronous else 900 if name == "agy" else 300)
        self.busy_wait, self.retry_pauses = busy_wait, retry_pauses
        self.reply_url = self.reply_token = self.reply_ssl_context = None
        self.handshake_reply = HANDSHAKE_REPLY
        self.lost_acknowledgements = 0
        self.requests, self.handshakes, self.callbacks = [], [], []

    def configure(self, reply_url, reply_token):
        self.reply_url, self.reply_token = reply_url, reply_token

    def busy_in(self, context_id):
        """`with receiver.busy_in(context_id):` holds it as another caller's turn would."""
        return self._contexts[context_id]

    def _serve(self):
        self._slots = threading.Semaphore(self.max_turns)
        self._contexts = defaultdict(threading.Lock)
        super()._serve()

    def _call_tool(self, turn, name, arguments):
        raise AssertionError("A Fleet receiver has no plugin, and so no tools")

    def handle_get(self, request):
        if request.path == "/.well-known/agent-card.json":
            request.send_json(self._card())
        elif request.path == "/health":
            request.send_json({"ok": True, "name": self.name})
        else:
            request.send_json({"error": "not found"}, 404)

    def _card(self):
        return {
            "name": self.name,
            "description": "A stand-in coding agent for tests.",
            "url": f"http://127.0.0.1:{self.port}/jsonrpc",
            "version": "0.1.0",
            "protocolVersion": "1.0",
            "capabilities": {"streaming": False, "pushNotifications": False},
            "defaultInputModes": ["text/plain"],
            "defaultOutputModes": ["text/plain"],
            "securitySchemes": {"bearerAuth": {"type": "http", "scheme": "bearer"}},
            "skills": [{"id": "execute", "name": "Execute", "description": "Work in a repository"}],
        }

    def handle_post(self, request):
        if request.path != "/jsonrpc":
            request.send_json({"error": "not found"}, 404)
        elif not self.accepts(request.headers.get("Authorization")):
            request.send_json({"error": "invalid bearer token"}, 401)
        elif len(request.body) > MAX_BODY:
            request.send_json({"error": "request body too large"}, 413)
        else:
            call = {}
            try:
                call = parse_call(request.body)
                request.send_json(success(call.get("id"), self._answer(call)))
            except RpcError as error:
                RpcError(error.code, error.message).send(request, call.get("id"))

    def _answer(self, call):
        method, params = call.get("method"), call.get("params") or {}
        self.requests.append(method)
        if method not in ("SendMessage", "message/send"):
            raise RpcError(-32601, f"method not found: {method}")
        if not isinstance(params, dict) or "contextId" in params:
            raise RpcError(-32602, "contextId belongs in params.message")
        message = params.get("message") or {}
        texts = [part["text"] for part in message.get("parts") or [] if "text" in part]
        text = texts[0][:MAX_TEXT] if texts else ""
        context_id = message.get("contextId") or f"anon-{uuid.uuid4()}"

        context = self._contexts[context_id]
        must_be_free = self.synchronous or self.name == "opencode"
        if must_be_free and not context.acquire(blocking=False):
            raise RpcError(-32001, f"context {context_id} is busy")
        if self.synchronous:
            reply = self._reply_in_place(text, context_id, context)
        else:
            spawn(self._work, text, context_id, context, must_be_free, self.stopped)
            reply = "Message received; the reply will follow. [queued]"
        return {"kind": "message", "message": _message(context_id, reply)}

    def _handshake(self, text):
        if self.handshake_reply is None or not text.startswith("[A2A HANDSHAKE]"):
            return None
        self.handshakes.append(text)
        return self.handshake_reply

    def _reply_in_place(self, text, context_id, context):
        try:
            if reply := self._handshake(text):
                return reply
            turn = self._start_turn(text, context_id, None, lambda turn: None)
            if not turn.done.wait(self.turn_timeout) or turn.error:
                raise RpcError(-32000, "the agent failed or timed out")
            return turn.reply
        finally:
            context.release()

    def _work(self, text, context_id, context, holds_context, stopped):
        slots = self._slots
        if not slots.acquire(timeout=self.busy_wait):
            if holds_context:
                context.release()
            self._call_back(context_id, "[busy] too many turns at once; retry", stopped)
            return
        if not holds_context and not context.acquire(timeout=self.busy_wait):
            slots.release()
            self._call_back(context_id, "[busy] this context is still working; retry", stopped)
            return
        unanswered = threading.Lock()

        def end(reply):
            if unanswered.acquire(blocking=False):
                slots.release()
                context.release()
                self._call_back(context_id, reply, stopped)

        reply = self._handshake(text)
        if reply or stopped.is_set():
            end(reply)
            return
        turn = self._start_turn(text, context_id, None, lambda turn: end(self._reply_of(turn)))
        turn.done.wait(self.turn_timeout)
        end(f"[error] {self.name} turn timed out after {self.turn_timeout}s")
        turn.abandon()

    def _reply_of(self, turn):
        if turn.error:
            return f"[error] {turn.error}"
        return turn.reply or f"[no reply produced by {self.name}]"

    def _call_back(self, context_id, text, stopped):
        # The id is only a clock reading, so replies on different contexts can share one.
        reply_id = f"{REPLY_ID_PREFIXES.get(self.name, 'cc')}-{time.time_ns() // 1_000_000}"
        params = {"message": _message(context_id, text)}
        call = {"jsonrpc": "2.0", "id": reply_id, "method": "SendMessage", "params": params}
        for pause in (0, *self.retry_pauses):
            if self.reply_url is None or stopped.wait(pause):
                return
            status = self._post(call)
            self.callbacks.append(Callback(reply_id, context_id, text, status))
            if self.lost_acknowledgements:
                self.lost_acknowledgements -= 1
            elif status and 200 <= status < 300:
                return

    def _post(self, call):
        try:
            return httpx.post(
                self.reply_url,
                json=call,
                headers={"Authorization": f"Bearer {self.reply_token}"} if self.reply_token else {},
                timeout=30,
                verify=self.reply_ssl_context or default_trust(),
                trust_env=False,
            ).status_code
        except httpx.HTTPError:
            return None
