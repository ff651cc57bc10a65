"""Reads request bodies under a size limit, on the event loop, before any thread is spent."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from artifactbridge.core.errors import TooLarge

MIB = 1024 * 1024
DEFAULT_LIMIT = 2 * MIB
# Ten million bytes of HTML grow up to sixfold when JSON escapes them.
DOCUMENT_LIMIT = 64 * MIB
LARGER_LIMITS = [
    (re.compile(r"/(api/v1/documents|documents|library)\b"), DOCUMENT_LIMIT),
    (re.compile(r".*/images$"), 5 * MIB),
]


async def read_body(request: Request, limit: int) -> bytes:
    """Raises TooLarge as soon as the declared or the received size passes the limit."""
    refusal = TooLarge(f"The request body is larger than {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise refusal
    return bytes(body)


def limit_for(path: str, headers: Headers) -> int:
    if "authorization" not in headers and "cookie" not in headers:
        return DEFAULT_LIMIT
    return next((limit for paths, limit in LARGER_LIMITS if paths.match(path)), DEFAULT_LIMIT)


def with_limited_body(app: ASGIApp) -> ASGIApp:
    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            body = await read_body(request, limit_for(scope["path"], request.headers))
        except TooLarge as refusal:
            await JSONResponse(refusal.body(), refusal.status)(scope, receive, send)
            return
        except ClientDisconnect:
            return
        # WSGI reads a chunked body as empty unless it is told the length.
        MutableHeaders(scope=scope)["content-length"] = str(len(body))

        async def replay() -> Message:
            return {"type": "http.request", "body": body, "more_body": False}

        await app(scope, replay, send)

    return limited
