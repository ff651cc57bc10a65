"""What load balancers and Prometheus ask. These answer whatever the Host header says."""

from hmac import compare_digest

from django.conf import settings
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import request_response

from artifactbridge.core.errors import NotFound, Unauthorized
from artifactbridge.core.shutdown import stopping
from artifactbridge.core.threads import DatabaseThreads
from artifactbridge.ops import health

_on_thread = DatabaseThreads("ops", 2).run


async def ready(request: Request) -> Response:
    """Without Redis every request still succeeds, so that alone takes no process out of service."""
    stores = await _on_thread(health.stores)
    is_ready = stores["database"] and not stopping.is_set()
    status = "unavailable" if not is_ready else "ok" if all(stores.values()) else "degraded"
    report = {name: "ok" if answers else "down" for name, answers in stores.items()}
    return JSONResponse({"status": status, **report}, 200 if is_ready else 503)


async def scrape(request: Request) -> Response:
    if not settings.METRICS_TOKEN:
        return JSONResponse(
            NotFound("Set ARTIFACTBRIDGE_METRICS_TOKEN to serve metrics.").body(), 404
        )
    given = request.headers.get("authorization", "").encode("latin-1")
    if not compare_digest(given, f"Bearer {settings.METRICS_TOKEN}".encode()):
        refusal = Unauthorized("Send ARTIFACTBRIDGE_METRICS_TOKEN as a bearer token.")
        return JSONResponse(refusal.body(), 401, {"WWW-Authenticate": "Bearer"})
    return Response(await _on_thread(metrics.render), media_type=metrics.CONTENT_TYPE)


# Nothing is counted, or even imported, unless someone can read it.
if settings.METRICS_TOKEN:
    from artifactbridge.ops import metrics

routes = {
    "/healthz": JSONResponse({"status": "ok"}),
    "/readyz": request_response(ready),
    "/metrics": request_response(scrape),
}
