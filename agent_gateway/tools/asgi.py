from agent_gateway.mcp.http import post_only, serve
from agent_gateway.tools import runners
from agent_gateway.tools.task.endpoint import Gateway, renew
from artifactbridge.core.threads import DatabaseThreads

_on_thread = DatabaseThreads("gateway", 8).run
_gateway = serve(Gateway(), _on_thread)

routes = {
    # The plugin follows no redirect, so a trailing slash is served, not corrected.
    "/mcp/agent-gateway": _gateway,
    "/mcp/agent-gateway/": _gateway,
    "/api/agent-gateway/delegation-token/renew": post_only(renew, _on_thread),
    "/api/agent-gateway/pool/start": post_only(runners.start, _on_thread),
    "/api/agent-gateway/pool/bootstrap": post_only(runners.bootstrap, _on_thread),
    "/api/agent-gateway/pool/report": post_only(runners.report, _on_thread),
}
