"""The HTTP layer that stock Hermes and the pool listener share: the card and the checks."""

import threading
import time
from collections import deque

from .loopback import HttpPeer
from .wire import CARD_PATHS, MAX_BODY, RpcError, parse_call, render_card


class HermesHttp(HttpPeer):
    """`requests` names the method of each authenticated call; `rate_limited` counts the 429s.

    `rate_limit`, `trusted`, `provider`, `public_url` and `token` may be changed while it runs.
    """

    def __init__(
        self, *, name="hermes-box", rate_limit=60, rate_window=60, public_url=None, **options
    ):
        super().__init__(**options)
        self.name, self.public_url = name, public_url
        self.rate_limit, self.rate_window = rate_limit, rate_window
        self.trusted, self.provider = True, "Hermes Agent"
        self.requests = []
        self.rate_limited = 0
        self._rate_lock = threading.Lock()

    def _serve(self):
        self._admitted = deque()
        self._started_at = time.monotonic()
        super()._serve()

    def card(self, request):
        # Hermes itself speaks plain HTTP, so `ssl_context` stands for a proxy that says https.
        scheme = request.headers.get("X-Forwarded-Proto", self.url.partition(":")[0])
        host = request.headers.get("X-Forwarded-Host") or request.headers["Host"]
        url = (self.public_url or f"{scheme}://{host}").rstrip("/") + "/"
        card = render_card(self.name, url, streaming=True, secured=False)
        card |= {"url": url, "provider": {"organization": self.provider, "url": url}}
        card["capabilities"] |= {
            "pushNotifications": True,
            "stateTransitionHistory": False,
            "extendedAgentCard": False,
        }
        if self.token is not None:
            card["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
            card["security"] = [{"bearer": []}]
        return card

    def handle_get(self, request):
        if request.path in CARD_PATHS:
            request.send_json(self.card(request))
        elif request.path in ("/", "/health"):
            request.send_json({"status": "ok", "agent": self.name})
        elif request.path == "/metrics":
            request.send_json({"uptime_seconds": round(time.monotonic() - self._started_at, 1)})
        else:
            request.send_json({"error": "not found"}, 404)

    def handle_post(self, request):
        request.rpc_id = None
        try:
            self._answer(request, *self._check(request))
        except RpcError as error:
            error.send(request, request.rpc_id)

    def _answer(self, request, method, params):
        raise NotImplementedError

    def _check(self, request):
        if not self.accepts(request.headers.get("Authorization")):
            raise RpcError(-32050, "unauthorized", 401)
        if len(request.body) > MAX_BODY:
            raise RpcError(-32700, "payload too large", 413)
        call = parse_call(request.body)
        request.rpc_id, method, params = call.get("id"), call.get("method"), call.get("params", {})
        self.requests.append(method)
        if not isinstance(params, dict):
            raise RpcError(-32602, "params must be an object")
        if request.headers.get("A2A-Version", "1.0") not in ("1.0", "1.0.0"):
            raise RpcError(-32602, "unsupported A2A-Version")
        if params.get("tenant"):
            raise RpcError(-32602, "tenant does not match the path", 400)
        self._count_against_rate_limit()
        if not self.trusted:
            raise RpcError(-32052, "peer not trusted", 403)
        return method, params

    def _count_against_rate_limit(self):
        with self._rate_lock:
            now = time.monotonic()
            while self._admitted and self._admitted[0] <= now - self.rate_window:
                self._admitted.popleft()
            if len(self._admitted) >= self.rate_limit:
                self.rate_limited += 1
                raise RpcError(-32051, "rate limit exceeded", 429)
            self._admitted.append(now)
