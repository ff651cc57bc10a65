"""The boundary: a personal token, checked on every request, acts with its member's access."""

from collections.abc import Mapping, Sequence

from agent_gateway.mcp.full import FullEndpoint, Resource
from agent_gateway.mcp.protocol import Headers
from agent_gateway.mcp.tools import Tool
from agent_gateway.tools.member import briefings, catalog, delegation, documents, room, services
from agent_gateway.tools.member.base import PersonalAgent
from artifactbridge.cli.mcp_clients import GUIDANCE
from artifactbridge.core.bodies import DOCUMENT_LIMIT
from artifactbridge.workspaces import tokens
from artifactbridge.workspaces.models import Scope

EVERY_TOOL = {
    tool.name: tool
    for module in (services, delegation, room, documents, catalog)
    for tool in module.TOOLS
}
READING_TOOLS = {name: tool for name, tool in EVERY_TOOL.items() if tool.read_only}


class Personal(FullEndpoint[PersonalAgent]):
    name = "artifactbridge"
    version = "1"
    max_body_bytes = DOCUMENT_LIMIT
    instructions = GUIDANCE
    prompts = briefings.PROMPTS
    resource_templates = (briefings.ROOM,)

    def authenticate(self, headers: Headers, method: str) -> PersonalAgent:
        token = tokens.authenticate(
            headers.get(b"authorization", b"").decode("latin-1"),
            headers.get(b"x-artifactbridge-workspace", b"").decode("latin-1"),
        )
        tokens.require_scope(token, Scope.READ)
        return PersonalAgent(token)

    def tools_for(self, caller: PersonalAgent) -> Mapping[str, Tool[PersonalAgent]]:
        return EVERY_TOOL if Scope.WRITE in caller.token.scopes else READING_TOOLS

    def find_tool(self, caller: PersonalAgent, name: str) -> Tool[PersonalAgent] | None:
        tool = EVERY_TOOL.get(name)
        if tool and not tool.read_only:
            tokens.require_scope(caller.token, Scope.WRITE)
        return tool

    def resources_for(self, caller: PersonalAgent) -> Sequence[Resource]:
        return briefings.resources_for(caller)

    def read_resource(self, caller: PersonalAgent, uri: str) -> str:
        return briefings.read_resource(caller, uri)
