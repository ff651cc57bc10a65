from django.db import connection

from agent_gateway.mcp.http import post_only, serve, unavailable_on
from agent_gateway.tools import fleet, runners
from agent_gateway.tools.member import asgi as member
from agent_gateway.tools.task.endpoint import Gateway, renew
from artifactbridge.core.threads import DATABASE_DOWN, DatabaseThreads

# On SQLite the writes that wait together share a commit; on PostgreSQL each is a connection.
THREADS = 24 if connection.vendor == "sqlite" else 8
_threads = DatabaseThreads("gateway", THREADS)
_on_thread = unavailable_on(DATABASE_DOWN, _threads.run)
# These callers wait 30 seconds, and a 503 would cost a runner its task or a receiver its reply.
_patiently = unavailable_on(DATABASE_DOWN, _threads.run, patience=25)
_gateway = serve(Gateway(), _on_thread)

routes = {
    # The plugin follows no redirect, so a trailing slash is served, not corrected.
    "/mcp/agent-gateway": _gateway,
    "/mcp/agent-gateway/": _gateway,
    "/api/agent-gateway/delegation-token/renew": post_only(renew, _patiently),
    "/api/agent-gateway/pool/start": post_only(runners.start, _patiently),
    "/api/agent-gateway/pool/bootstrap": post_only(runners.bootstrap, _patiently),
    "/api/agent-gateway/pool/report": post_only(runners.report, _patiently),
    fleet.PATH: post_only(
        fleet.reply, _patiently, max_bytes=fleet.MAX_BYTES, admit=fleet.authenticate
    ),
    **member.routes(),
}
