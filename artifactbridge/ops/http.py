"""What uvicorn runs: the application, with a request id and the scheme that the browser used."""

import logging
import random
import re
import time
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.module_loading import import_string
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from artifactbridge.core.logs import log_context
from artifactbridge.ops import interpreter

logger = logging.getLogger(__name__)

REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
PROBES = {"/healthz", "/readyz", "/metrics"}


def application() -> ASGIApp:
    app = import_string("artifactbridge.asgi.application")
    interpreter.tune()
    if settings.PUBLIC_URL.startswith("https://"):
        app = behind_tls(app)
    return with_request_id(with_access_log(app) if logger.isEnabledFor(logging.INFO) else app)


def behind_tls(app: ASGIApp) -> ASGIApp:
    """A request for the public host came through the proxy, so no forwarding header is needed."""
    netloc = urlsplit(settings.PUBLIC_URL).netloc.encode()
    # nginx's $host leaves the port out.
    public_hosts = {(b"host", netloc), (b"host", re.sub(rb":\d+$", b"", netloc))}

    async def secured(scope: Scope, receive: Receive, send: Send) -> None:
        if not public_hosts.isdisjoint(scope["headers"]):
            others = [header for header in scope["headers"] if header[0] != b"host"]
            scope.update(scheme="https", headers=[(b"host", netloc), *others])
        await app(scope, receive, send)

    return secured


def with_request_id(app: ASGIApp) -> ASGIApp:
    async def identified(scope: Scope, receive: Receive, send: Send) -> None:
        given = dict(scope["headers"]).get(b"x-request-id", b"")
        request_id = given if REQUEST_ID.fullmatch(given) else b"%016x" % random.getrandbits(64)
        # Never reset: uvicorn logs a failure after this returns, and each request has its own task.
        log_context.set({"request_id": request_id.decode()})

        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = [*message.get("headers", ()), (b"x-request-id", request_id)]
                message = {**message, "headers": headers}
            await send(message)

        await app(scope, receive, send_with_id)

    return identified


def with_access_log(app: ASGIApp) -> ASGIApp:
    async def logged(scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def send_and_log(message: Message) -> None:
            if message["type"] == "http.response.start":
                # Never the query string: it may hold a sign-in code or what someone searched for.
                path = scope["raw_path"].decode("latin-1")
                facts = {"method": scope["method"], "path": path, "status": message["status"]}
                milliseconds = round((time.perf_counter() - began) * 1000, 1)
                level = logging.DEBUG if path in PROBES else logging.INFO
                logger.log(level, "%s %s %s", *facts.values(), extra=facts | {"ms": milliseconds})
            await send(message)

        await app(scope, receive, send_and_log)

    return logged
