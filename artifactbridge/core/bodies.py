"""Reads request bodies under a size limit, on the event loop, before any thread is spent."""

from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope

from artifactbridge.core.errors import TooLarge

MIB = 1024 * 1024
# Ten million bytes of HTML grow up to sixfold when JSON escapes them.
DOCUMENT_LIMIT = 64 * MIB


async def read_body(scope: Scope, receive: Receive, limit: int) -> bytes:
    """Raises TooLarge as soon as the declared or the received size passes the limit."""
    declared = int(dict(scope["headers"]).get(b"content-length", 0))
    chunks, received = [], 0
    while max(declared, received) <= limit:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        received += len(chunks[-1])
        if received <= limit and not message.get("more_body"):
            return b"".join(chunks)
    raise TooLarge(f"The request body is larger than {limit:,} bytes.")
