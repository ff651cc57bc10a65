"""JSON over POST as a bare ASGI app, with at most one hop to a thread for each request."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from agent_gateway.mcp.protocol import Endpoint, Headers, Held, Reply, bearer_of, encode
from agent_gateway.mcp.waiting import Waiter
from artifactbridge.core.bodies import MIB, read_body
from artifactbridge.core.errors import Refusal

logger = logging.getLogger(__name__)

Handler = Callable[[Headers, bytes], Reply | Held]
OnThread = Callable[..., Awaitable[Any]]
# A caller is authenticated before more than this is read from them.
SMALL_BODY = MIB // 4
RETRY_SECONDS = 0.25


class Unavailable(Refusal):
    status = 503
    code = "unavailable"


def post_only(
    handle: Handler,
    on_thread: OnThread,
    *,
    max_bytes: int = SMALL_BODY,
    admit: Callable[[Headers], object] | None = None,
    waiter: Waiter | None = None,
    on_loop: Callable[[Headers, bytes], Awaitable[Reply | Held | None]] | None = None,
) -> ASGIApp:
    """`handle` and `admit` may raise a Refusal. Pass `admit` if `max_bytes` is large.

    `on_loop` is asked first, and what it answers needs no thread.
    """

    async def answer(scope: Scope, receive: Receive) -> Reply:
        if scope["method"] != "POST":
            return 405, encode(Refusal("Use POST.", code="method_not_allowed").body())
        headers = dict(scope["headers"])
        if admit and int(headers.get(b"content-length", max_bytes)) > SMALL_BODY:
            await on_thread(admit, headers)
        body = await read_body(scope, receive, max_bytes)
        quick = await on_loop(headers, body) if on_loop else None
        reply: Reply | Held = quick or await on_thread(handle, headers, body)
        if not isinstance(reply, Held):
            return reply
        # Each look parses the body again, and no honest wait has a large one.
        if waiter is None or len(body) > SMALL_BODY:
            return reply.reply
        look = partial(on_thread, handle, headers, body)
        return await waiter.wait(bearer_of(headers), reply, look, receive)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            status, body = await answer(scope, receive)
        except Refusal as refusal:
            status, body = refusal.status, encode(refusal.body())
        except ClientDisconnect:
            return
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        if status == 405:
            headers.append((b"allow", b"POST"))
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    return app


def unavailable_on(
    outages: tuple[type[Exception], ...], on_thread: OnThread, *, patience: float = 0
) -> OnThread:
    """Answers 503 where the work raises one of `outages`.

    Work that is safe to repeat is first tried again, for `patience` seconds.
    """

    async def run(*call: Any) -> Any:
        deadline = time.monotonic() + patience
        while True:
            try:
                return await on_thread(*call)
            except outages as outage:
                if time.monotonic() >= deadline:
                    logger.warning("The database is unavailable: %s", outage)
                    raise Unavailable("The database is unavailable. Try again shortly.") from outage
            await asyncio.sleep(RETRY_SECONDS)

    return run


def serve(endpoint: Endpoint[Any], on_thread: OnThread, waiter: Waiter | None = None) -> ASGIApp:
    return post_only(
        endpoint.handle,
        on_thread,
        max_bytes=endpoint.max_body_bytes,
        admit=lambda headers: endpoint.authenticate(headers, ""),
        waiter=waiter,
        on_loop=endpoint.handle_handshake,
    )
