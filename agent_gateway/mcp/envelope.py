"""Revision 2026-07-28 has no handshake: each request names its version in `params._meta`."""

import base64

import msgspec

from agent_gateway.mcp.protocol import INVALID_PARAMS, Headers, Params, Request, RpcError
from agent_gateway.mcp.tools import Json

VERSIONS = ["2026-07-28"]
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022
_KEY = "io.modelcontextprotocol/"
_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_NEVER_CACHED = {"tools/call", "prompts/get", "ping"}


class _Envelope(msgspec.Struct):
    version: str | None = msgspec.field(name=f"{_KEY}protocolVersion", default=None)
    capabilities: dict[str, msgspec.Raw] | None = msgspec.field(
        name=f"{_KEY}clientCapabilities", default=None
    )


_decode = msgspec.json.Decoder(_Envelope | None).decode


def is_enveloped(headers: Headers, request: Request) -> bool:
    """Whether the request is of this revision. Raises an RpcError if it is so only in part."""
    params = request.params or Params()
    try:
        envelope = _decode(params.meta) or _Envelope()
    except ValueError as error:
        raise RpcError(INVALID_PARAMS, f"Bad _meta: {str(error)[:200]}", status=400) from None
    if request.method == "initialize" or (
        envelope.version is None and request.method != "server/discover"
    ):
        return False
    if envelope.version is None or envelope.capabilities is None:
        complaint = f"params._meta needs {_KEY}protocolVersion and {_KEY}clientCapabilities."
        raise RpcError(INVALID_PARAMS, complaint, status=400)
    # A proxy may route by these headers, so they must say what the body says.
    mirrored = {"mcp-protocol-version": envelope.version, "mcp-method": request.method}
    if field := _NAMED_BY.get(request.method):
        mirrored["mcp-name"] = getattr(params, field)
    for name, value in mirrored.items():
        plain = value.encode()
        if headers.get(name.encode()) not in (plain, b"=?base64?%b?=" % base64.b64encode(plain)):
            complaint = f"The {name} header does not match the body."
            raise RpcError(HEADER_MISMATCH, complaint, status=400)
    if envelope.version not in VERSIONS:
        data = {"supported": VERSIONS, "requested": envelope.version}
        raise RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version", status=400, data=data)
    return True


def completed(result: Json, method: str, server_info: Json) -> Json:
    """Access can end at any moment, so no result may be kept or shared."""
    caching = {} if method in _NEVER_CACHED else {"ttlMs": 0, "cacheScope": "private"}
    meta = {f"{_KEY}serverInfo": server_info}
    return {**result, **caching, "resultType": "complete", "_meta": meta}
