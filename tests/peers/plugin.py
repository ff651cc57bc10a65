"""The Hermes plugin's tool client, on the official `mcp` client.

    plugin = Plugin(tools_url, "agw_…", "dlt_…")    # pooled: Plugin(tools_url, "dlc_…")
    plugin.call("read_room", limit=5)

`call` returns what the model would be handed, and never raises for a fault on the wire:

    success or refusal    the tool's own JSON object; a refusal has a string "error"
    HTTP 401 or 403       {"error": code, "status": 401 or 403}
    anything else         {"error": "scoped_call_failed"}, with the cause in `plugin.last_failure`
    the two Space tools   {"content": […], "isError": bool}, or {"error": {"code", "message"}}
"""

import asyncio
import functools
import json
import re
import ssl
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urljoin, urlsplit

import httpx2
from mcp.client.session import ClientSession
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

TOKEN = re.compile(r"dlt_[A-Za-z0-9_-]{43}(?![A-Za-z0-9_-])")
SPACE_TOOLS = ("artifactbridge_read_space_context", "artifactbridge_read_skill")
RENEW_PATH = "/api/agent-gateway/delegation-token/renew"

# Loading the system's certificates costs more than a whole tool call.
default_trust = functools.cache(ssl.create_default_context)


def wire_name(name):
    if name.startswith("artifactbridge_"):
        return name
    if f"artifactbridge_{name}" in SPACE_TOOLS:
        return f"artifactbridge_{name}"
    return f"artifactbridge_delegation_{name}"


def check_tools_url(tools_url):
    url = urlsplit(tools_url or "")
    local = url.scheme == "http" and url.hostname in ("127.0.0.1", "localhost", "::1")
    if not (url.scheme == "https" or local) or "@" in url.netloc or url.fragment:
        raise ValueError(f"The plugin refuses the tools URL {tools_url!r}")


def json_object(text):
    try:
        parsed = json.loads(text)
    except ValueError:
        return None
    return parsed if isinstance(parsed, dict) else None


class Plugin:
    def __init__(self, tools_url, credential, token=None, *, ssl_context=None):
        check_tools_url(tools_url)
        self.tools_url, self.credential, self.token = tools_url, credential, token
        self.ssl_context = ssl_context or default_trust()
        self.renewals = 0
        self.last_failure = None

    @property
    def pooled(self):
        return self.credential.startswith("dlc_")

    def call(self, name, /, **arguments):
        if not self.pooled and not TOKEN.fullmatch(self.token or ""):
            return {"error": "invalid_delegation_token"}
        name = wire_name(name)
        arguments.pop("delegation_token", None)
        if name not in SPACE_TOOLS:
            arguments.pop("delegation_id", None)
        if name != wire_name("create_document"):
            arguments.pop("room_id", None)

        answer = self._attempt(name, arguments)
        if answer != {"error": "credential_expired", "status": 403}:
            return answer
        self.renewals += 1
        renewal = self.renew()
        return renewal if "error" in renewal else self._attempt(name, arguments)

    def renew(self):
        try:
            with httpx2.Client(**self._http_options()) as http:
                response = http.post(urljoin(self.tools_url, RENEW_PATH))
        except httpx2.HTTPError:
            return {"error": "renewal_unavailable"}
        body = json_object(response.content)
        if response.is_success and body is not None:
            return body
        if response.status_code in (401, 403):
            return _denial(response)
        code = "renewal_refused" if response.is_redirect else "renewal_unavailable"
        return {"error": code, "status": response.status_code}

    def _http_options(self):
        headers = {"Authorization": f"Bearer {self.credential}"}
        if not self.pooled:
            headers["X-ArtifactBridge-Delegation-Token"] = self.token
        timeout = httpx2.Timeout(30, read=300)
        return {
            "headers": headers,
            "timeout": timeout,
            "verify": self.ssl_context,
            "trust_env": False,
        }

    def _attempt(self, name, arguments):
        try:
            # On a thread of its own: the caller's may already run a loop, as Playwright's does.
            with ThreadPoolExecutor(1) as thread:
                result = thread.submit(asyncio.run, self._session(name, arguments)).result()
        except Exception as failure:
            self.last_failure = failure
            for cause in _causes(failure):
                if isinstance(cause, httpx2.HTTPStatusError) and cause.response.is_client_error:
                    return _denial(cause.response)
                if isinstance(cause, MCPError) and name in SPACE_TOOLS:
                    return {"error": {"code": cause.error.code, "message": cause.error.message}}
            return {"error": "scoped_call_failed"}

        blocks = result.model_dump(mode="json", by_alias=True, exclude_none=True)["content"]
        if name in SPACE_TOOLS:
            return {"content": blocks, "isError": result.is_error}
        # isError is lost here, as it is in the plugin: only an "error" key marks a refusal.
        parsed = json_object(blocks[0].get("text", "")) if len(blocks) == 1 else None
        return {"content": blocks} if parsed is None else parsed

    async def _session(self, name, arguments):
        hooks = {"response": [_stop_at_denial_or_redirect]}
        async with (
            httpx2.AsyncClient(event_hooks=hooks, **self._http_options()) as http,
            streamable_http_client(self.tools_url, http_client=http) as (reader, writer),
            ClientSession(reader, writer) as session,
        ):
            await session.initialize()
            return await session.call_tool(name, arguments, read_timeout_seconds=300)


async def _stop_at_denial_or_redirect(response):
    if response.status_code in (401, 403) or response.is_redirect:
        await response.aread()
        response.raise_for_status()


def _denial(response):
    error = (json_object(response.content) or {}).get("error")
    code = error.get("code") if isinstance(error, dict) else None
    fallback = "unauthorized" if response.status_code == 401 else "forbidden"
    return {"error": code or fallback, "status": response.status_code}


def _causes(failure):
    if isinstance(failure, ExceptionGroup):
        return [cause for inner in failure.exceptions for cause in _causes(inner)]
    return [failure]
