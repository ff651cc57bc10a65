from agent_gateway.mcp.http import post_only, serve, unavailable_on
from agent_gateway.tools import fleet, runners
from agent_gateway.tools.member import asgi as member
from agent_gateway.tools.task.endpoint import Gateway, renew
from artifactbridge.core.threads import DATABASE_DOWN, DatabaseThreads

_on_thread = unavailable_on(DATABASE_DOWN, DatabaseThreads("gateway", 8).run)
_gateway = serve(Gateway(), _on_thread)

routes = {
    # The plugin follows no redirect, so a trailing slash is served, not corrected.
    "/mcp/agent-gateway": _gateway,
    "/mcp/agent-gateway/": _gateway,
    "/api/agent-gateway/delegation-token/renew": post_only(renew, _on_thread),
    "/api/agent-gateway/pool/start": post_only(runners.start, _on_thread),
    "/api/agent-gateway/pool/bootstrap": post_only(runners.bootstrap, _on_thread),
    "/api/agent-gateway/pool/report": post_only(runners.report, _on_thread),
    fleet.PATH: post_only(
        fleet.reply, _on_thread, max_bytes=fleet.MAX_BYTES, admit=fleet.authenticate
    ),
    **member.routes(),
}
