"""The transport to a Fleet receiver. It has no tasks to ask about: its reply comes by callback."""

from collections.abc import Sequence
from uuid import uuid4

from artifactbridge.core.outbound import CallFailed
from delegations.executors import health
from delegations.executors.a2a import replies, rpc
from delegations.executors.a2a.faults import failed_send
from delegations.executors.a2a.replies import as_dict
from delegations.executors.a2a.rpc import RpcError
from delegations.executors.models import Connection
from delegations.executors.observations import Call, Observation, Report, Seen, Spend

REPLY_PATH = "/api/agent-gateway/fleet/reply"
RECEIPT = "[queued]"
MAX_RECEIPT = 500
FAILURES = {"[error]": "agent_failed", "[busy]": "busy", "[no reply produced": "no_text"}
# A receiver silently drops the rest.
MAX_TEXT = 262_144
CONTEXT_BUSY = -32001
TURN_FAILED = -32000
# Fleet's Hermes node replies in place, and gives up after 120 seconds.
SEND_SECONDS = 150
# A message may wait this long for a slot, and as long again for its context.
BUSY_WAIT_SECONDS = 600
TURN_SECONDS = {"agy": 900}
USUAL_TURN_SECONDS = 300
# Three tries of 30 seconds, and the pauses between them.
CALLBACK_SECONDS = 92


def longest_silence(connection: Connection) -> int:
    """Seconds after which the receiver's own timeouts would have produced some reply."""
    turn = TURN_SECONDS.get(connection.card.get("name"), USUAL_TURN_SECONDS)
    return 2 * BUSY_WAIT_SECONDS + turn + CALLBACK_SECONDS


def read_reply(message: dict[str, object]) -> Observation:
    """A receiver reports failure only in the text."""
    text, files = replies.content_of(message)
    for prefix, code in FAILURES.items():
        if text.lstrip().startswith(prefix):
            return Observation(Seen.FAILED, text, code)
    return replies.final_reply(text, files)


async def send_text(connection: Connection, context_id: str, text: str) -> Observation:
    message = {
        "messageId": uuid4().hex,
        "contextId": context_id,
        "role": "user",
        "parts": [{"text": text}],
    }
    try:
        answer = await rpc.call(
            connection, "SendMessage", {"message": message}, deadline=SEND_SECONDS
        )
    except (CallFailed, RpcError) as error:
        return _failed_send(error)
    reply = as_dict(as_dict(answer).get("message")) or as_dict(answer)
    if not isinstance(reply.get("parts"), list):
        return Observation(Seen.OUTCOME_UNKNOWN, "The answer held no message.")
    seen = read_reply(reply)
    is_receipt = seen.text.endswith(RECEIPT) and len(seen.text) <= MAX_RECEIPT
    return Observation(Seen.WORKING) if is_receipt and seen.seen is Seen.RESULT else seen


def _failed_send(error: CallFailed | RpcError) -> Observation:
    if isinstance(error, RpcError) and error.code == CONTEXT_BUSY:
        # Nothing ran, so it may go again, into the same conversation, after a pause.
        text = "The receiver is still busy in this conversation"
        return Observation(Seen.NOT_DELIVERED, text, health.RATE_LIMITED)
    if isinstance(error, RpcError) and error.code == TURN_FAILED:
        return Observation(Seen.FAILED, str(error), "agent_failed", may_be_running=True)
    return failed_send(error)


class FleetTransport:
    def __init__(self, connection: Connection, spend: Spend) -> None:
        self.connection = connection

    async def is_up(self) -> bool:
        return await rpc.answers_http(self.connection)

    async def send(self, call: Call) -> Observation:
        if len(call.text) > MAX_TEXT:
            reason = f"A Fleet receiver reads at most {MAX_TEXT:,} characters. Shorten the task."
            return Observation(Seen.FAILED, reason, "too_long")
        return await send_text(self.connection, call.context_id, call.text)

    async def check(self, calls: Sequence[Call], report: Report) -> None:
        limit = longest_silence(self.connection)
        for call in calls:
            if call.wants_cancel:
                text = "A Fleet receiver has no way to cancel a turn."
                await report(call, Observation(Seen.CANNOT_CANCEL, text))
            elif call.age_seconds > limit:
                text = (
                    f"No reply came in {limit // 60} minutes, which is past the receiver's own "
                    "timeouts. It may have restarted, or failed to reach the reply URL."
                )
                await report(call, Observation(Seen.OUTCOME_UNKNOWN, text))

    def can_follow(self, observation: Observation) -> bool:
        return False

    async def follow(self, call: Call, report: Report) -> None:
        """A receiver sends its reply by calling back."""
