"""JSON over POST as a bare ASGI app, with one hop to a thread for each request."""

from collections.abc import Awaitable, Callable
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from agent_gateway.mcp.protocol import Endpoint, Headers, encode
from artifactbridge.core.bodies import MIB, read_body
from artifactbridge.core.errors import Refusal

Handler = Callable[[Headers, bytes], tuple[int, bytes]]
OnThread = Callable[..., Awaitable[Any]]
# A caller is authenticated before more than this is read from them.
SMALL_BODY = MIB // 4


def post_only(
    handle: Handler,
    on_thread: OnThread,
    *,
    max_bytes: int = SMALL_BODY,
    admit: Callable[[Headers], object] | None = None,
) -> ASGIApp:
    """`handle` and `admit` may raise a Refusal. Pass `admit` if `max_bytes` is large."""

    async def answer(scope: Scope, receive: Receive) -> tuple[int, bytes]:
        if scope["method"] != "POST":
            return 405, encode(Refusal("Use POST.", code="method_not_allowed").body())
        headers = dict(scope["headers"])
        if admit and int(headers.get(b"content-length", max_bytes)) > SMALL_BODY:
            await on_thread(admit, headers)
        body = await read_body(Request(scope, receive), max_bytes)
        reply: tuple[int, bytes] = await on_thread(handle, headers, body)
        return reply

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


def serve(endpoint: Endpoint[Any], on_thread: OnThread) -> ASGIApp:
    return post_only(
        endpoint.handle,
        on_thread,
        max_bytes=endpoint.max_body_bytes,
        admit=lambda headers: endpoint.authenticate(headers, ""),
    )
