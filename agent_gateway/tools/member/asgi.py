from starlette.types import ASGIApp

from agent_gateway.mcp.http import serve, unavailable_on
from agent_gateway.mcp.waiting import Waiter
from agent_gateway.tools.member.endpoint import Personal
from artifactbridge.core import live, shutdown
from artifactbridge.core.threads import DATABASE_DOWN, DatabaseThreads


def routes() -> dict[str, ASGIApp]:
    # Threads of its own, so that a member's search or upload never delays a running task.
    on_thread = unavailable_on(DATABASE_DOWN, DatabaseThreads("personal", 4).run)
    app = serve(Personal(), on_thread, Waiter(live.listening, shutdown.stopping.is_set))
    return {"/mcp": app, "/mcp/": app}
