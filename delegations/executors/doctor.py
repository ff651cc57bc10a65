"""Checks an endpoint before it is saved."""

from urllib.parse import urljoin
from uuid import uuid4

from artifactbridge.core import outbound
from artifactbridge.core.errors import Invalid
from artifactbridge.core.threads import on_loop
from delegations.executors.a2a import rpc
from delegations.executors.a2a.replies import as_dict, dicts_in
from delegations.executors.models import Connection


def examine(url: str, bearer: str) -> Connection:
    """An unsaved connection. Calls out, so hold no transaction."""
    try:
        return on_loop(_examine(url.rstrip("/") + "/", bearer)).result()
    except outbound.CallFailed as error:
        raise Invalid(str(error)) from None


async def _examine(url: str, bearer: str) -> Connection:
    reply = await outbound.fetch("GET", urljoin(url, rpc.CARD_PATH), deadline=rpc.CHECK_SECONDS)
    card = rpc.json_object(reply.body) or {}
    interface = next(iter(dicts_in(card.get("supportedInterfaces"))), card)
    if not f"{interface.get('url')}/".startswith(url):
        raise Invalid("The Agent Card names another origin.")
    connection = Connection(
        url=url,
        rpc_url=interface["url"],
        bearer=bearer,
        protocol="1.0" if str(interface.get("protocolVersion")).startswith("1") else "0.3",
        can_subscribe=as_dict(card.get("capabilities")).get("streaming") is True,
        is_hermes=as_dict(card.get("provider")).get("organization") == "Hermes Agent",
    )
    method = "GetTask" if connection.protocol == "1.0" else "tasks/get"
    try:
        await rpc.call(connection, method, {"id": uuid4().hex}, protocol=connection.protocol)
    except rpc.RpcError as error:
        if error.is_unauthorized:
            raise Invalid("The agent refused the bearer token.") from None
    return connection
