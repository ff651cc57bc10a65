"""The boundary: every request is checked against the database before any tool runs."""

import time
from collections.abc import Mapping
from typing import Any

import msgspec

from agent_gateway.mcp.protocol import Endpoint, Headers, bearer_of, encode
from agent_gateway.mcp.tools import Json, Tool
from agent_gateway.tools.task import authoring, brief, documents, room, spaces
from agent_gateway.tools.task.base import Arguments, TaskTool
from artifactbridge.core.bodies import DOCUMENT_LIMIT
from artifactbridge.core.errors import Forbidden, Refusal, Unauthorized
from artifactbridge.core.logs import logging_as
from artifactbridge.core.signals import tool_call_served
from artifactbridge.core.text import iso_time, scrubbed
from artifactbridge.core.threads import DATABASE_DOWN, reconnecting
from delegations.lifecycle import activity, tokens
from delegations.lifecycle.activity import ToolCall
from delegations.lifecycle.authority import Authority, identify, identify_on_loop
from spaces.catalog.graph import GraphTooLarge

EVERY_TOOL = {
    tool.name: tool
    for module in (brief, room, documents, authoring, spaces)
    for tool in module.TOOLS
}
TOOLS_WITHOUT_A_SPACE = {name: tool for name, tool in EVERY_TOOL.items() if not tool.is_space_tool}
TOKEN_HEADER = b"x-artifactbridge-delegation-token"
# Content lives in the Room or the library, where it can be erased; the timeline keeps no copy.
CONTENT_ARGUMENTS = {"body", "content_md", "proposed_md", "data_base64"}
# The plugin lists tools after its call. Were that to expire, it would repeat the write.
OUTLIVES_EXPIRY = "tools/list"


def _secrets(headers: Headers) -> tuple[str, str]:
    return bearer_of(headers), headers.get(TOKEN_HEADER, b"").decode("latin-1")


def _identify(headers: Headers) -> Authority:
    """A request's first query, so the one that finds a connection dead after a database restart."""
    secrets = _secrets(headers)
    try:
        return reconnecting(identify, *secrets)
    except DATABASE_DOWN:
        return identify(*secrets)


def _admit(headers: Headers, *, may_be_expired: bool) -> Authority:
    try:
        authority = _identify(headers)
    except Unauthorized as unknown:
        tool_call_served.send(None, seconds=0, tool="", code=unknown.code)
        raise
    if refusal := authority.refusal(may_be_expired=may_be_expired):
        activity.record_refusal(ToolCall(authority, "request", "Refused a call"), refusal)
        tool_call_served.send(None, seconds=0, tool="", code=refusal.code)
        raise refusal
    activity.note_token_use(authority)
    return authority


def renew(headers: Headers, body: bytes) -> tuple[int, bytes]:
    if bearer_of(headers).startswith("dlc_"):
        raise Unauthorized("A pooled task renews its credential through bootstrap.")
    authority = _admit(headers, may_be_expired=True)
    renewal = {
        "delegationId": authority.delegation_id,
        "executionGeneration": authority.standing.generation,
        "expiresAt": iso_time(tokens.extend(authority.token_hash)),
    }
    return 200, encode(renewal)


class Gateway(Endpoint[Authority]):
    name = "artifactbridge-agent-gateway"
    version = "2"
    max_body_bytes = DOCUMENT_LIMIT

    def authenticate(self, headers: Headers, method: str) -> Authority:
        return _admit(headers, may_be_expired=method == OUTLIVES_EXPIRY)

    async def recognise(self, headers: Headers, method: str) -> Authority | None:
        """A refusal, an outage and a task's first call each need a thread, to write or retry."""
        try:
            authority = await identify_on_loop(*_secrets(headers))
        except (Unauthorized, TimeoutError, *DATABASE_DOWN):
            return None
        is_refused = authority.refusal(may_be_expired=method == OUTLIVES_EXPIRY)
        return None if is_refused or authority.standing.use_is_news else authority

    def tools_for(self, caller: Authority) -> Mapping[str, Tool[Authority]]:
        return EVERY_TOOL if caller.standing.has_space else TOOLS_WITHOUT_A_SPACE

    def call_tool(self, caller: Authority, tool: Tool[Authority], arguments: msgspec.Raw) -> Json:
        assert isinstance(tool, TaskTool)
        call, began, code = ToolCall(caller, tool.name, tool.label), time.perf_counter(), ""
        try:
            with logging_as(delegation_id=caller.delegation_id):
                answer = self._run(call, tool, tool.parse(arguments))
        except Refusal as refusal:
            call.label, code = f"Refused {tool.name.removeprefix('artifactbridge_')}", refusal.code
            activity.record_refusal(call, refusal)
            raise
        finally:
            seconds = time.perf_counter() - began
            tool_call_served.send(None, seconds=seconds, tool=tool.name, code=code)
        if tool.read_only or answer.get("replayed"):
            activity.record_read(call)
        if tool.is_space_tool:
            return answer
        return {"ok": True, "delegation_id": caller.delegation_id, **answer}

    def describe_refusal(self, caller: Authority, refusal: Refusal) -> Json:
        answer = super().describe_refusal(caller, refusal) | {"delegation_id": caller.delegation_id}
        return answer | {"budget": refusal.budget} if isinstance(refusal, GraphTooLarge) else answer

    def _run(self, call: ToolCall, tool: TaskTool, arguments: Arguments) -> Json:
        call.arguments = _for_the_timeline(arguments)
        standing = call.authority.standing
        if not _names(arguments.delegation_id, standing.delegation_id):
            raise Forbidden("This token is for another task.", code="delegation_mismatch")
        if not _names(arguments.room_id, standing.room_id):
            raise Forbidden("This task can act only in its own Room.", code="room_out_of_scope")
        return tool.run(call, arguments)


def _names(given: str | None, own: object) -> bool:
    return not given or given.strip().lower() == str(own)


def _for_the_timeline(arguments: Arguments) -> dict[str, Any]:
    return {
        name: value if isinstance(value, int) else scrubbed(str(value))[:200]
        for name, value in msgspec.structs.asdict(arguments).items()
        if value is not None and name not in CONTENT_ARGUMENTS
    }
