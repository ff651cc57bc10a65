"""Where a Fleet receiver posts its replies. Its agent's credential is the reply token."""

from uuid import UUID

from agent_gateway.mcp.protocol import Headers, bearer_of, encode
from artifactbridge.core.errors import NotFound, Refusal, Unauthorized
from artifactbridge.core.idempotency import Answer, once
from artifactbridge.core.secrets import hash_token
from delegations.executors import health
from delegations.executors.a2a import rpc
from delegations.executors.a2a.replies import as_dict, id_in
from delegations.executors.fleet import handshakes
from delegations.executors.fleet.transport import REPLY_PATH, read_reply
from delegations.executors.models import Executor, ExecutorKind
from delegations.executors.observations import Observation, Source
from delegations.lifecycle import writer
from delegations.lifecycle.machine import Observed
from delegations.lifecycle.models import Delegation

PATH = REPLY_PATH
MAX_BYTES = rpc.MAX_REPLY_BYTES


def authenticate(headers: Headers) -> Executor:
    """A paused agent's reply is taken too: the receiver would not send it again."""
    receivers = Executor.objects.filter(kind=ExecutorKind.FLEET, removed_at=None)
    for receiver in receivers.filter(agent__credential_hash=hash_token(bearer_of(headers))):
        return receiver
    raise Unauthorized("The reply token must be the current credential of a Fleet agent.")


def reply(headers: Headers, body: bytes) -> tuple[int, bytes]:
    receiver = authenticate(headers)
    call = rpc.json_object(body) or {}
    message = as_dict(as_dict(call.get("params")).get("message"))
    context_id, reply_id = id_in(message.get("contextId")), call.get("id")
    is_send = call.get("method") in ("SendMessage", "message/send")
    if not (is_send and context_id and isinstance(message.get("parts"), list)):
        raise Refusal("Send a JSON-RPC SendMessage whose message has a contextId and parts.")
    if not (isinstance(reply_id, int) or id_in(reply_id)):
        raise Refusal("The request needs an id, which tells a retry from a new reply.")
    seen = read_reply(message).without_bearer(receiver.connection)
    # An id is only a clock reading, so it is unique within a context and no further.
    once(
        f"fleet:{receiver.pk}:{context_id}",
        str(reply_id),
        lambda: _store(receiver.pk, context_id, seen),
    )
    if health.contact_is_news(receiver):
        health.note_contact(receiver.pk, receiver.connection_id)
    received = {"role": "agent", "contextId": context_id, "parts": [{"text": "Received."}]}
    result = {"kind": "message", "message": received}
    return 200, encode({"jsonrpc": "2.0", "id": reply_id, "result": result})


def _store(receiver_id: UUID, context_id: str, seen: Observation) -> Answer:
    if context_id.startswith(handshakes.CONTEXT_PREFIX):
        handshakes.note(receiver_id, context_id, seen)
        return {}
    in_context = Delegation.objects.filter(context_id=context_id, executor=receiver_id)
    # A context has at most one task under way. With none, the reply is late and changes nothing.
    latest = in_context.order_by("-holds_slot").values_list("pk", "attempt").first()
    if latest is None:
        raise NotFound("No task was sent to this receiver in that context.", code="unknown_context")
    delegation_id, attempt = latest
    writer.lock_and_apply(delegation_id, Observed(attempt, Source.CALLBACK, seen))
    return {}
