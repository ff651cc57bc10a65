"""Reads request bodies under a size limit, on the event loop, before any thread is spent."""

from starlette.requests import Request

from artifactbridge.core.errors import TooLarge

MIB = 1024 * 1024
# Ten million bytes of HTML grow up to sixfold when JSON escapes them.
DOCUMENT_LIMIT = 64 * MIB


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
