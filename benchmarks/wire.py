"""A client that costs far less than the servers it measures."""

import asyncio
import itertools
import time
from contextlib import asynccontextmanager

import msgspec

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


class Connection:
    def __init__(self, port, reader, writer):
        self.port, self.reader, self.writer = port, reader, writer

    def write(self, method, path, headers, body=b""):
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        head = (
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\n{lines}"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        self.writer.write(head.encode() + body)

    async def request(self, method, path, headers, body=b"", expect=200):
        self.write(method, path, headers, body)
        head = (await self.reader.readuntil(b"\r\n\r\n")).lower()
        length = int(head.partition(b"content-length: ")[2].partition(b"\r")[0])
        reply = await self.reader.readexactly(length)
        assert int(head[9:12]) == expect, (path, head, reply[:500])
        return reply


@asynccontextmanager
async def connected(port):
    reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=2**24)
    try:
        yield Connection(port, reader, writer)
    finally:
        writer.close()


def _rpc(method, **fields):
    return msgspec.json.encode({"jsonrpc": "2.0", "method": method, **fields})


_INITIALIZE = _rpc("initialize", id=0, params=HELLO)
_INITIALIZED = _rpc("notifications/initialized")
_LIST = _rpc("tools/list", id=2)


async def tool_call(port, secrets, tool, arguments):
    """The plugin's four requests on a fresh connection. Returns the tool's text."""
    name = f"artifactbridge_{tool}"
    headers = secrets | {"Accept": "application/json, text/event-stream"}
    async with connected(port) as connection:

        def post(body, expect=200):
            return connection.request("POST", "/mcp/agent-gateway", headers, body, expect)

        assert b'"protocolVersion":"2025-11-25"' in await post(_INITIALIZE)
        headers["MCP-Protocol-Version"] = "2025-11-25"
        await post(_INITIALIZED, 202)
        reply = await post(_rpc("tools/call", id=1, params={"name": name, "arguments": arguments}))
        result = msgspec.json.decode(reply)["result"]
        assert not result["isError"], result
        assert name.encode() in await post(_LIST)
    return result["content"][0]["text"]


async def under_load(call, *, clients, seconds):
    """Runs `call(number)` from many clients. Returns the rate and each call's duration."""
    numbers, durations, began = itertools.count(), [], time.perf_counter()

    async def client():
        while (start := time.perf_counter()) < began + seconds:
            await call(next(numbers))
            durations.append(time.perf_counter() - start)

    await asyncio.gather(*(client() for _ in range(clients)))
    return len(durations) / (time.perf_counter() - began), durations
