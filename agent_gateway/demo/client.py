"""The demo agent's only way into ArtifactBridge: the requests that the Hermes plugin makes."""

import json
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from agent_gateway.demo import identity
from agent_gateway.mcp.protocol import HANDSHAKE_VERSIONS
from agent_gateway.mcp.tools import Json
from artifactbridge.core import outbound
from artifactbridge.core.bodies import DOCUMENT_LIMIT

SPACE_TOOLS = {"read_space_context", "read_skill"}


class ToolRefused(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{message} ({code})")
        self.code = code


@dataclass(frozen=True)
class Tools:
    """A script ends long before its token expires, so it never renews."""

    token: str

    async def call(self, tool: str, /, **arguments: Any) -> Json:
        name = f"artifactbridge_{'' if tool in SPACE_TOOLS else 'delegation_'}{tool}"
        client = {"name": "artifactbridge-demo", "version": "1"}
        hello = {"protocolVersion": HANDSHAKE_VERSIONS[0], "capabilities": {}, "clientInfo": client}
        await self._post(id=0, method="initialize", params=hello)
        await self._post(method="notifications/initialized")
        reply = await self._post(
            id=1, method="tools/call", params={"name": name, "arguments": arguments}
        )
        answer: Json = json.loads(reply["result"]["content"][0]["text"])
        if reply["result"]["isError"]:
            raise ToolRefused(answer["error"], answer["message"])
        await self._post(id=2, method="tools/list")
        return answer

    async def _post(self, **request: Any) -> Json:
        reply = await outbound.fetch(
            "POST",
            f"{settings.LOCAL_URL}/mcp/agent-gateway",
            headers={
                "Authorization": f"Bearer {identity.credential()}",
                "X-ArtifactBridge-Delegation-Token": self.token,
                "Accept": "application/json, text/event-stream",
                "Content-Type": "application/json",
            },
            body=json.dumps({"jsonrpc": "2.0", **request}).encode(),
            deadline=60,
            max_bytes=DOCUMENT_LIMIT,
        )
        if reply.status >= 500:
            raise outbound.Interrupted(f"The tools URL answered HTTP {reply.status}")
        answer: Json = json.loads(reply.body or "{}")
        if error := answer.get("error"):
            raise ToolRefused(error["code"], error["message"])
        return answer
