"""The servers that ours is compared with, and the agent that it talks to."""

import asyncio
import json
import os
import re
from pathlib import Path

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse


def sdk_server():
    """The official MCP SDK, stateless, with canned replies and no database."""
    from mcp.server.mcpserver import MCPServer

    canned = json.loads(Path(os.environ["CANNED"]).read_text())
    server = MCPServer("baseline", log_level="ERROR")

    @server.tool(structured_output=False)
    async def artifactbridge_delegation_read_room(limit: int) -> str:
        return canned["read_room"]

    @server.tool(structured_output=False)
    async def artifactbridge_delegation_contribute(
        kind: str, body: str, idempotency_key: str
    ) -> str:
        return canned["contribute"]

    return server.streamable_http_app(
        streamable_http_path="/mcp/agent-gateway", json_response=True, stateless_http=True
    )


def broadcaster():
    """GET /live listens; a POST's body goes to every listener."""
    listeners = []

    async def messages(queue):
        yield b": open\n\n"
        while True:
            yield await queue.get()

    async def app(scope, receive, send):
        if scope["type"] != "http":
            return
        response = Response()
        if scope["method"] == "POST":
            message = await Request(scope, receive).body()
            for queue in listeners:
                queue.put_nowait(message)
        elif scope["path"] == "/live":
            listeners.append(asyncio.Queue())
            response = StreamingResponse(messages(listeners[-1]), media_type="text/event-stream")
        await response(scope, receive, send)

    return app


def agent():
    """Answers at once, unless the task says HOLD or ASK. GET /held lists the held tasks' tokens."""
    held = {}

    def task(context_id, state, **more):
        status = {"state": f"TASK_STATE_{state}"}
        return {"id": f"task-{context_id}", "contextId": context_id, "status": status, **more}

    async def answer(method, params):
        if method == "ListTasks":
            wanted = [params["contextId"]] if "contextId" in params else list(held)[-100:]
            return {"tasks": [task(context, "WORKING") for context in wanted if context in held]}
        if method == "GetTask":
            return task(params["id"].removeprefix("task-"), "WORKING")
        context_id, text = params["message"]["contextId"], params["message"]["parts"][0]["text"]
        if "HOLD" in text:
            held[context_id] = re.search(r"dlt_[\w-]{43}", text)[0]
            await asyncio.Event().wait()
        if "ASK " in text:
            return {"task": task(context_id, "INPUT_REQUIRED")}
        return {"task": task(context_id, "COMPLETED", artifacts=[{"parts": [{"text": "Done"}]}])}

    async def app(scope, receive, send):
        if scope["type"] != "http":
            return
        reply = held
        if scope["method"] == "POST":
            call = await Request(scope, receive).json()
            result = await answer(call["method"], call["params"])
            reply = {"jsonrpc": "2.0", "id": call["id"], "result": result}
        await JSONResponse(reply)(scope, receive, send)

    return app
