"""GET /live?room=<id>:<cursor>&room=…: server-sent events for a signed-in browser."""

from collections.abc import AsyncIterator
from uuid import UUID

from django.conf import settings
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from artifactbridge.core.errors import Invalid
from artifactbridge.core.threads import DATABASE_DOWN
from delegations.pages.live import reads
from delegations.pages.live.hub import Hub, Stream, database

MAX_ROOMS = 100
HEADERS = {
    "Content-Type": "text/event-stream; charset=utf-8",
    "Cache-Control": "no-store",
    # Or nginx would hold the events back.
    "X-Accel-Buffering": "no",
}
_hub = Hub()


async def live_updates(scope: Scope, receive: Receive, send: Send) -> None:
    request = Request(scope)
    response: Response
    try:
        cursors = _cursors(request.query_params.getlist("room"))
        session_key = request.cookies.get(settings.SESSION_COOKIE_NAME, "")
        reader = await database.run(reads.sign_in, session_key)
    except Invalid as refusal:
        response = JSONResponse(refusal.body(), refusal.status)
    except DATABASE_DOWN:
        response = Response(status_code=503)
    else:
        if reader is not None:
            stream = Stream(reader, cursors)
            with _hub.serving(stream):
                await StreamingResponse(_messages(stream), headers=HEADERS)(scope, receive, send)
            return
        # A browser's EventSource cannot read a status code.
        response = Response(reads.message("signed-out"), headers=HEADERS)
    await response(scope, receive, send)


async def _messages(stream: Stream) -> AsyncIterator[bytes]:
    while message := await stream.unsent.get():
        yield message


def _cursors(rooms: list[str]) -> dict[UUID, int]:
    if len(rooms) > MAX_ROOMS:
        raise Invalid(f"One stream follows at most {MAX_ROOMS} Rooms.")
    try:
        return {UUID(room): int(cursor) for room, cursor in (text.split(":") for text in rooms)}
    except ValueError:
        raise Invalid("Each `room` is a Room's id, a colon and a number.") from None


routes = {"/live": live_updates}
