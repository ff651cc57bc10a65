"""What a request must pass, on the event loop, before Django spends a thread on it."""

import re
from collections.abc import Callable

from django.conf import settings
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from artifactbridge.core.bodies import DOCUMENT_LIMIT, MIB, read_body
from artifactbridge.core.errors import Refusal, Unauthorized
from artifactbridge.core.headers import check_headers
from artifactbridge.core.threads import DatabaseThreads

DEFAULT_LIMIT = 2 * MIB
LARGER_LIMITS = [
    (re.compile(r"/(api/v1/documents|documents|library)\b"), DOCUMENT_LIMIT),
    (re.compile(r".*/images$"), 5 * MIB),
]
_on_thread = DatabaseThreads("front-door", 1).run


def guarded(app: ASGIApp, is_member: Callable[[str, str], bool]) -> ASGIApp:
    """`is_member` takes an Authorization header and a session key. Only members send much."""

    async def body_of(request: Request) -> bytes:
        headers, path = request.headers, request.scope["path"]
        check_headers(headers)
        limit = next((size for paths, size in LARGER_LIMITS if paths.match(path)), DEFAULT_LIMIT)
        size = limit if "transfer-encoding" in headers else int(headers.get("content-length", 0))
        if min(size, limit) > DEFAULT_LIMIT:
            session_key = request.cookies.get(settings.SESSION_COOKIE_NAME, "")
            if not await _on_thread(is_member, headers.get("authorization", ""), session_key):
                raise Unauthorized("Sign in, or send a valid API token, and try again.")
        return await read_body(request.scope, request.receive, limit)

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = await body_of(Request(scope, receive))
        except Refusal as refusal:
            await JSONResponse(refusal.body(), refusal.status)(scope, receive, send)
            return
        except ClientDisconnect:
            return
        # WSGI reads a chunked body as empty unless it is told the length.
        MutableHeaders(scope=scope)["content-length"] = str(len(body))

        async def replay() -> Message:
            return {"type": "http.request", "body": body, "more_body": False}

        await app(scope, replay, send)

    return checked
