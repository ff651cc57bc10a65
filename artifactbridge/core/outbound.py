"""All outbound HTTP: guarded addresses, no redirects, a size cap and a total deadline.

The calls are coroutines; from a thread, use `threads.on_loop(call).result()`.
"""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterable, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache

import httpcore
import httpx

from artifactbridge.core import shutdown
from artifactbridge.core.addresses import AddressRefused, GuardedBackend

CONNECT_SECONDS = 10
DEFAULT_MAX_BYTES = 1024 * 1024
# A held call can be silent for hours; keep-alives notice a host that has vanished.
KEEP_ALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), value)
    for name, value in [("TCP_KEEPIDLE", 60), ("TCP_KEEPINTVL", 15), ("TCP_KEEPCNT", 4)]
    if hasattr(socket, name)
]


class CallFailed(Exception):
    """The message is fit to show: it holds no header and no body."""


class NotConnected(CallFailed):
    """The connection never opened, so the peer saw nothing. `stage` says how far it got."""

    def __init__(self, message: str, stage: str) -> None:
        super().__init__(message)
        self.stage = stage  # url, dns, guard, tls or connect


class Interrupted(CallFailed):
    """The request may have arrived, but no whole answer did."""


class Oversized(Interrupted):
    """The answer passed the size cap."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes


@cache
def tls_context() -> ssl.SSLContext:
    """Shared, because building one costs 30 ms. Honours SSL_CERT_FILE."""
    return httpx.create_ssl_context()


class _GuardedTransport(httpx.AsyncHTTPTransport):
    """One for each call: a shared pool's cost is quadratic in the calls that it holds."""

    def __init__(self, *, tls: bool) -> None:
        self._pool = httpcore.AsyncConnectionPool(
            ssl_context=tls_context() if tls else None,
            network_backend=GuardedBackend(tls=tls),
            socket_options=KEEP_ALIVE,
        )


class _CappedStream(httpx.AsyncByteStream):
    def __init__(self, chunks: AsyncIterable[bytes], max_bytes: int) -> None:
        self.chunks = chunks
        self.max_bytes = max_bytes

    async def __aiter__(self) -> AsyncIterator[bytes]:
        received = 0
        async for chunk in self.chunks:
            received += len(chunk)
            if received > self.max_bytes:
                raise Oversized(f"The answer is larger than {self.max_bytes:,} bytes")
            yield chunk


@asynccontextmanager
async def _delaying_shutdown(request: httpx.Request, *, is_held: bool) -> AsyncIterator[None]:
    """A process that stops waits for a short call to end, and for a held call to have gone out."""
    with shutdown.delayed() as release:

        async def trace(event: str, _: object) -> None:
            if is_held and event == "http11.send_request_body.complete":
                release()

        request.extensions["trace"] = trace
        yield


@asynccontextmanager
async def stream(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    deadline: float | None,
    max_bytes: int = DEFAULT_MAX_BYTES,
) -> AsyncIterator[httpx.Response]:
    """Opens a response. `deadline` is in seconds for the whole exchange; None holds the call."""
    try:
        request = httpx.Request(
            method,
            url,
            # Uncompressed, so that the size cap bounds memory too.
            headers={"User-Agent": "ArtifactBridge", "Accept-Encoding": "identity"}
            | dict(headers or {}),
            content=body,
            extensions={"timeout": {"connect": CONNECT_SECONDS}},
        )
    except (httpx.InvalidURL, UnicodeError) as error:
        raise NotConnected("The URL or a header is not valid", "url") from error
    try:
        async with (
            _delaying_shutdown(request, is_held=deadline is None),
            asyncio.timeout(deadline),
            _GuardedTransport(tls=request.url.scheme == "https") as transport,
        ):
            response = await transport.handle_async_request(request)
            response.request = request
            response.headers.pop("content-encoding", None)
            assert isinstance(response.stream, httpx.AsyncByteStream)
            response.stream = _CappedStream(response.stream, max_bytes)
            yield response
    except AddressRefused as error:
        raise NotConnected(str(error), "guard") from error
    except httpx.UnsupportedProtocol as error:
        raise NotConnected("The URL must start with https:// or http://", "url") from error
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise _not_connected(error) from error
    except TimeoutError as error:
        raise Interrupted(f"No complete answer came within {deadline:g} seconds") from error
    except (httpx.HTTPError, OSError) as error:
        raise Interrupted("The connection closed before the answer was complete") from error


async def fetch(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    deadline: float | None,
    max_bytes: int = DEFAULT_MAX_BYTES,
) -> Reply:
    async with stream(
        method, url, headers=headers, body=body, deadline=deadline, max_bytes=max_bytes
    ) as response:
        return Reply(response.status_code, response.headers, await response.aread())


def _not_connected(error: BaseException) -> NotConnected:
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return NotConnected(f"The certificate is not trusted: {cause.verify_message}", "tls")
        if isinstance(cause, ssl.SSLError):
            return NotConnected("The TLS handshake failed", "tls")
        if isinstance(cause, socket.gaierror | UnicodeError):
            return NotConnected("The host name does not resolve", "dns")
        cause = cause.__cause__ or cause.__context__
    timed_out = isinstance(error, httpx.ConnectTimeout)
    return NotConnected(f"The connection {'timed out' if timed_out else 'was refused'}", "connect")
