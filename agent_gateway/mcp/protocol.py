"""MCP over JSON-RPC, without sessions, streaming or batches."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic

import msgspec

from agent_gateway.mcp.tools import Caller, Json, Tool
from artifactbridge.core.errors import Refusal
from artifactbridge.core.json_limits import bounded

HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
HANDSHAKE = {"initialize", "notifications/initialized", "tools/list"}
LONGEST_HANDSHAKE = 2048
PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602

Headers = Mapping[bytes, bytes]
# An HTTP status and a body.
Reply = tuple[int, bytes]
encode = msgspec.json.Encoder(enc_hook=str).encode


class Params(msgspec.Struct, rename="camel"):
    protocol_version: str = ""
    name: str = ""
    uri: str = ""
    arguments: msgspec.Raw = msgspec.Raw(b"{}")
    meta: msgspec.Raw = msgspec.field(name="_meta", default=msgspec.Raw(b"{}"))


class Request(msgspec.Struct):
    method: str
    id: int | str | msgspec.UnsetType | None = msgspec.UNSET
    params: Params | None = None


@dataclass(frozen=True)
class Held:
    """A reply to send only if the same request gets no better one within `seconds`."""

    reply: Reply
    topic: object
    seconds: float


class RpcError(Exception):
    def __init__(self, code: int, message: str, *, status: int = 200, data: Any = None) -> None:
        super().__init__(message)
        self.status = status
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})

    def reply(self, request_id: object) -> Reply:
        return self.status, encode({"jsonrpc": "2.0", "id": request_id, "error": self.error})


_decode_request = msgspec.json.Decoder(Request).decode


class Endpoint(ABC, Generic[Caller]):
    """Subclasses say who is calling and which tools they have.

    All of it runs on a thread, but for a handshake whose caller `recognise` knows.
    """

    name: str
    version: str
    max_body_bytes: int

    @abstractmethod
    def authenticate(self, headers: Headers, method: str) -> Caller:
        """Runs for every request, whatever its body. Raises a Refusal."""

    async def recognise(self, headers: Headers, method: str) -> Caller | None:
        """`authenticate` for the event loop. None leaves the request to `authenticate`."""
        return None

    @abstractmethod
    def tools_for(self, caller: Caller) -> Mapping[str, Tool[Caller]]: ...

    def find_tool(self, caller: Caller, name: str) -> Tool[Caller] | None:
        """A Refusal from here answers the whole request, not just the tool call."""
        return self.tools_for(caller).get(name)

    def call_tool(self, caller: Caller, tool: Tool[Caller], arguments: msgspec.Raw) -> Json:
        return tool.run(caller, tool.parse(arguments))

    def describe_refusal(self, caller: Caller, refusal: Refusal) -> Json:
        """Some clients drop `isError`, so the text itself carries a string `error`."""
        return {"error": refusal.code, "message": refusal.message}

    def handle(self, headers: Headers, body: bytes) -> Reply | Held:
        try:
            request = _decode_request(bounded(body))
        except ValueError as error:
            self.authenticate(headers, "")
            code = INVALID_REQUEST if isinstance(error, msgspec.ValidationError) else PARSE_ERROR
            complaint = f"Send one JSON-RPC request: {str(error)[:200]}"
            return RpcError(code, complaint, status=400).reply(None)
        return self._reply(self.authenticate(headers, request.method), headers, request)

    async def handle_handshake(self, headers: Headers, body: bytes) -> Reply | Held | None:
        """Most requests run no tool, and need no thread. None leaves the request to `handle`."""
        try:
            request = _decode_request(bounded(body)) if len(body) <= LONGEST_HANDSHAKE else None
        except ValueError:
            return None
        if request is None or request.method not in HANDSHAKE:
            return None
        caller = await self.recognise(headers, request.method)
        return None if caller is None else self._reply(caller, headers, request)

    def _reply(self, caller: Caller, headers: Headers, request: Request) -> Reply | Held:
        if request.id is msgspec.UNSET:
            return 202, b""
        try:
            return self.respond(caller, headers, request)
        except RpcError as refused:
            return refused.reply(request.id)

    def respond(self, caller: Caller, headers: Headers, request: Request) -> Reply | Held:
        return success(request, self.answer(caller, request.method, request.params or Params()))

    def answer(self, caller: Caller, method: str, params: Params) -> Json:
        match method:
            case "initialize":
                offered = params.protocol_version
                return {
                    "protocolVersion": offered
                    if offered in HANDSHAKE_VERSIONS
                    else HANDSHAKE_VERSIONS[0],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": self.name, "version": self.version},
                }
            case "tools/call":
                return self._tool_result(caller, params)
            case "tools/list":
                return {"tools": [tool.listing for tool in self.tools_for(caller).values()]}
            case "ping":
                return {}
        raise RpcError(METHOD_NOT_FOUND, f"Method not found: {method[:100]}")

    def _tool_result(self, caller: Caller, params: Params) -> Json:
        tool = self.find_tool(caller, params.name)
        if tool is None:
            raise RpcError(INVALID_PARAMS, f"Unknown tool: {params.name[:100]}")
        try:
            return tool_result(self.call_tool(caller, tool, params.arguments))
        except Refusal as refusal:
            return tool_result(self.describe_refusal(caller, refusal), is_error=True)


def success(request: Request, result: Json) -> Reply:
    return 200, encode({"jsonrpc": "2.0", "id": request.id, "result": result})


def tool_result(answer: Json, *, is_error: bool = False) -> Json:
    return {"content": [{"type": "text", "text": encode(answer).decode()}], "isError": is_error}


def bearer_of(headers: Headers) -> str:
    scheme, _, token = headers.get(b"authorization", b"").decode("latin-1").strip().partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""
