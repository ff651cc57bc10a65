"""The demo agent's A2A 1.0 server. Like stock Hermes, it answers a send when the work is done
and keeps its tasks in memory."""

import asyncio
import logging
import re
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import msgspec
from django.utils.crypto import constant_time_compare
from starlette.requests import Request
from starlette.responses import JSONResponse

from agent_gateway.demo import identity, script
from agent_gateway.demo.client import ToolRefused, Tools
from agent_gateway.mcp import protocol
from agent_gateway.mcp.protocol import RpcError
from agent_gateway.mcp.tools import Json
from artifactbridge.core.bodies import MIB, read_body
from artifactbridge.core.errors import TooLarge, Unauthorized
from artifactbridge.core.outbound import CallFailed
from delegations.executors.a2a import replies, rpc

logger = logging.getLogger(__name__)

TOKEN = re.compile(r"dlt_[\w-]{43}")
TASKS_KEPT = 1000


class Part(msgspec.Struct):
    text: str = ""


class Message(msgspec.Struct, rename="camel"):
    parts: list[Part]
    context_id: str = ""


class Params(msgspec.Struct, rename="camel"):
    id: str = ""
    context_id: str = ""
    page_size: int = 50
    message: Message | None = None


class Call(msgspec.Struct):
    method: str
    id: int | str | None = None
    params: Params = msgspec.field(default_factory=Params)


@dataclass
class Task:
    context_id: str
    # Gives the final state and the reply.
    work: "asyncio.Task[tuple[str, str]]"
    id: str = field(default_factory=lambda: uuid4().hex)

    def describe(self) -> Json:
        state, text = "WORKING", ""
        if self.work.done():
            state, text = ("CANCELED", "") if self.work.cancelled() else self.work.result()
        status: Json = {"state": f"TASK_STATE_{state}"}
        task = {"id": self.id, "contextId": self.context_id, "status": status}
        content = {"parts": [{"text": text}]}
        if state == "COMPLETED":
            return task | {"artifacts": [{"artifactId": self.id, **content}]}
        if text:
            status["message"] = {"messageId": self.id, "role": "ROLE_AGENT", **content}
        return task


_tasks: dict[str, Task] = {}


async def show_card(request: Request) -> JSONResponse:
    return JSONResponse(identity.card())


async def answer(request: Request) -> JSONResponse:
    given = protocol.bearer_of(dict(request.scope["headers"]))
    if not constant_time_compare(given, identity.bearer()):
        refusal = Unauthorized("The bearer token is missing or wrong.")
        return JSONResponse(refusal.body(), refusal.status, {"WWW-Authenticate": "Bearer"})
    try:
        call = msgspec.json.decode(await read_body(request.scope, request.receive, MIB), type=Call)
    except (ValueError, TooLarge) as error:
        complaint = RpcError(protocol.INVALID_REQUEST, str(error))
        return JSONResponse({"jsonrpc": "2.0", "id": None, "error": complaint.error}, 400)
    try:
        outcome = {"result": await _result_of(call.method, call.params)}
    except RpcError as refused:
        outcome = {"error": refused.error}
    return JSONResponse({"jsonrpc": "2.0", "id": call.id, **outcome})


async def _result_of(method: str, params: Params) -> Any:
    match method:
        case "SendMessage":
            return {"task": await _once_over(_start(params.message))}
        case "GetTask":
            return _find(params.id).describe()
        case "ListTasks":
            tasks = [
                t for t in reversed(_tasks.values()) if params.context_id in ("", t.context_id)
            ]
            page = [task.describe() for task in tasks[: params.page_size]]
            sizes = {"pageSize": params.page_size, "totalSize": len(tasks)}
            return {"tasks": page, "nextPageToken": "", **sizes}
        case "CancelTask":
            task = _find(params.id)
            if not task.work.cancel():
                raise RpcError(rpc.NOT_CANCELABLE, "The task is already over.")
            return await _once_over(task)
    raise RpcError(rpc.METHOD_NOT_FOUND, "Method not found")


def _find(task_id: str) -> Task:
    if task_id not in _tasks:
        raise RpcError(rpc.TASK_NOT_FOUND, "Task not found")
    return _tasks[task_id]


def _start(message: Message | None) -> Task:
    if message is None:
        raise RpcError(rpc.INVALID_PARAMS, "The message is missing.")
    work = asyncio.create_task(_work_on("\n".join(part.text for part in message.parts)))
    task = Task(message.context_id or uuid4().hex, work)
    _tasks[task.id] = task
    if len(_tasks) > TASKS_KEPT:
        del _tasks[next(iter(_tasks))]
    return task


async def _once_over(task: Task) -> Json:
    await asyncio.wait([task.work])
    return task.describe()


async def _work_on(text: str) -> tuple[str, str]:
    if not (token := TOKEN.search(text)):
        return "REJECTED", "I work only on ArtifactBridge tasks, and this has no delegation token."
    try:
        reply = await script.perform(Tools(token[0]))
    except (ToolRefused, CallFailed) as error:
        return "FAILED", f"A tool call failed: {error}"
    except Exception:
        logger.exception("The demo script failed")
        return "FAILED", "The demo script failed. The server's log says why."
    if marker := replies.QUESTION_MARKER.match(reply):
        return "INPUT_REQUIRED", reply[marker.end() :].strip()
    return "COMPLETED", reply
