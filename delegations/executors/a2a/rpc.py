"""One JSON-RPC exchange with a peer."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urljoin
from uuid import uuid4

from artifactbridge.core import outbound
from artifactbridge.core.json_limits import TooComplex, bounded
from artifactbridge.core.text import scrubbed
from delegations.executors.models import Connection

# Hermes puts a result in its reply twice.
MAX_REPLY_BYTES = 32 * 1024 * 1024
MAX_REPLY_VALUES = 1_000_000
CHECK_SECONDS = 15
CARD_PATH = ".well-known/agent-card.json"

TASK_NOT_FOUND = -32001
NOT_CANCELABLE = -32002
UNSUPPORTED = -32004
WRONG_VERSION = -32009
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603


class RpcError(Exception):
    """The peer answered with an HTTP error, a JSON-RPC error (`code`), or both."""

    def __init__(self, status: int, code: int | None, message: str) -> None:
        super().__init__(f"{message} ({code})" if code else f"HTTP {status} {message}".strip())
        self.status = status
        self.code = code

    @property
    def is_unauthorized(self) -> bool:
        return self.status in {401, 403}

    @property
    def is_rate_limit(self) -> bool:
        return self.status == 429


class Unreadable(outbound.Interrupted):
    """A whole answer came, but it is past our limits on JSON."""


def headers_for(connection: Connection, protocol: str) -> dict[str, str]:
    headers = {"Authorization": f"Bearer {connection.bearer}", "Content-Type": "application/json"}
    return headers | ({"A2A-Version": "1.0"} if protocol == "1.0" else {})


def request_body(method: str, params: Mapping[str, Any]) -> bytes:
    request = {"jsonrpc": "2.0", "id": uuid4().hex, "method": method, "params": params}
    return json.dumps(request, ensure_ascii=False).encode()


def json_object(body: bytes | str) -> dict[str, Any] | None:
    try:
        return _parsed(body.encode() if isinstance(body, str) else body)
    except TooComplex:
        return None


def _parsed(body: bytes) -> dict[str, Any] | None:
    """Lenient about lone surrogates, which must not cost us a whole result."""
    bounded(body, MAX_REPLY_VALUES)
    try:
        parsed = json.loads(body.decode("utf-8-sig", "replace"))
    except ValueError:
        return None
    return parsed if isinstance(parsed, dict) else None


async def call(
    connection: Connection,
    method: str,
    params: Mapping[str, Any],
    *,
    protocol: str = "1.0",
    headers: Mapping[str, str] | None = None,
    deadline: float | None = CHECK_SECONDS,
) -> Any:
    """Returns the `result`. Raises RpcError or outbound.CallFailed."""
    reply = await outbound.fetch(
        "POST",
        connection.rpc_url,
        headers=headers_for(connection, protocol) | dict(headers or {}),
        body=request_body(method, params),
        deadline=deadline,
        max_bytes=MAX_REPLY_BYTES,
    )
    try:
        answer = _parsed(reply.body) or {}
    except TooComplex as limit:
        raise Unreadable(str(limit)) from None
    error = answer.get("error")
    if reply.status == 200 and error is None:
        if "result" not in answer:
            raise outbound.Interrupted("The answer was not a whole JSON-RPC response")
        return answer["result"]
    details = error if isinstance(error, dict) else {"message": error or ""}
    code = details.get("code")
    message = connection.without_bearer(str(details.get("message", "")))
    raise RpcError(reply.status, code if isinstance(code, int) else None, scrubbed(message)[:500])


async def answers_http(connection: Connection) -> bool:
    """Whether anything but a gateway error answers at the Agent Card's address."""
    try:
        url = urljoin(connection.url, CARD_PATH)
        return (await outbound.fetch("GET", url, deadline=CHECK_SECONDS)).status < 500
    except outbound.CallFailed:
        return False
