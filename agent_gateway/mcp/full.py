"""An endpoint for general clients: prompts, resources, waiting tools and both kinds of revision."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import msgspec

from agent_gateway.mcp import envelope
from agent_gateway.mcp.protocol import (
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    Endpoint,
    Headers,
    Held,
    Params,
    Reply,
    Request,
    RpcError,
    success,
    tool_result,
)
from agent_gateway.mcp.tools import Caller, Json, NotYet
from artifactbridge.core.errors import Invalid, Refusal

MARKDOWN = "text/markdown"


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """`write` takes the caller, then each of `arguments` (name: description) by keyword."""

    description: str
    arguments: Mapping[str, str]
    write: Callable[..., str]


@dataclass(frozen=True, kw_only=True)
class Resource:
    """Markdown at `uri`, which in a template holds a {placeholder}."""

    uri: str
    name: str
    description: str

    def listing(self, uri_key: str) -> Json:
        described = {"name": self.name, "description": self.description, "mimeType": MARKDOWN}
        return {uri_key: self.uri, **described}


class FullEndpoint(Endpoint[Caller]):
    instructions: str
    prompts: Mapping[str, Prompt]
    resource_templates: Sequence[Resource]

    @abstractmethod
    def resources_for(self, caller: Caller) -> Sequence[Resource]: ...

    @abstractmethod
    def read_resource(self, caller: Caller, uri: str) -> str:
        """Raises a Refusal."""

    def respond(self, caller: Caller, headers: Headers, request: Request) -> Reply | Held:
        method, is_enveloped = request.method, envelope.is_enveloped(headers, request)

        def reply(result: Json) -> Reply:
            if is_enveloped:
                server_info = {"name": self.name, "version": self.version}
                result = envelope.completed(result, method, server_info)
            return success(request, result)

        try:
            return reply(self.answer(caller, method, request.params or Params()))
        except NotYet as pending:
            return Held(reply(tool_result(pending.answer)), pending.topic, pending.seconds)
        except RpcError as refused:
            if is_enveloped and refused.error["code"] == METHOD_NOT_FOUND:
                refused.status = 404
            raise

    def answer(self, caller: Caller, method: str, params: Params) -> Json:
        match method:
            case "initialize":
                return super().answer(caller, method, params) | self._introduction()
            case "server/discover":
                return {"supportedVersions": envelope.VERSIONS, **self._introduction()}
            case "prompts/list":
                return {"prompts": [_listing(*entry) for entry in self.prompts.items()]}
            case "resources/list":
                return {"resources": [each.listing("uri") for each in self.resources_for(caller)]}
            case "resources/templates/list":
                templates = [each.listing("uriTemplate") for each in self.resource_templates]
                return {"resourceTemplates": templates}
            case "prompts/get" | "resources/read":
                read = self._prompt if method == "prompts/get" else self._resource
                try:
                    return read(caller, params)
                except Refusal as refusal:
                    data = {"code": refusal.code}
                    raise RpcError(INVALID_PARAMS, refusal.message, data=data) from None
        return super().answer(caller, method, params)

    def _introduction(self) -> Json:
        capabilities: Json = {"tools": {}, "prompts": {}, "resources": {}}
        return {"capabilities": capabilities, "instructions": self.instructions}

    def _prompt(self, caller: Caller, params: Params) -> Json:
        prompt = self.prompts.get(params.name)
        if prompt is None:
            raise Invalid(f"Unknown prompt: {params.name[:100]}")
        try:
            given = msgspec.json.decode(params.arguments, type=dict[str, str] | None) or {}
        except ValueError:
            raise Invalid("A prompt's arguments must be an object of strings.") from None
        if missing := [name for name in prompt.arguments if not given.get(name)]:
            raise Invalid(f"This prompt needs: {', '.join(missing)}.")
        text = prompt.write(caller, **{name: given[name] for name in prompt.arguments})
        return {"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}

    def _resource(self, caller: Caller, params: Params) -> Json:
        text = self.read_resource(caller, params.uri)
        return {"contents": [{"uri": params.uri, "mimeType": MARKDOWN, "text": text}]}


def _listing(name: str, prompt: Prompt) -> Json:
    arguments = [
        {"name": argument, "description": description, "required": True}
        for argument, description in prompt.arguments.items()
    ]
    return {"name": name, "description": prompt.description, "arguments": arguments}
