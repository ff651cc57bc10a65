from django.conf import settings
from starlette.routing import request_response

from agent_gateway.demo import identity, server
from delegations.executors.a2a.rpc import CARD_PATH

_routes = {
    identity.PATH: request_response(server.answer),
    identity.PATH + CARD_PATH: request_response(server.show_card),
}
routes = _routes if settings.DEMO else {}
