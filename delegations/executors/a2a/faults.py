"""What an error proves. Every transport reads its failed calls here."""

from artifactbridge.core.outbound import CallFailed, NotConnected, Oversized
from delegations.executors import health
from delegations.executors.a2a import rpc
from delegations.executors.a2a.rpc import RpcError
from delegations.executors.observations import Observation, Seen

BEARER_FIX = (
    "Its bearer token in Settings → Executors must match the one that it expects (for Hermes, "
    "A2A_PEER_TOKENS, with the peer listed in A2A_TRUSTED_PEERS if that is set). An admin can "
    "replace it with Change endpoint."
)
GATEWAY_DOWN = {502, 503}
# A proxy sends these when it gives up on a request that it may have passed on.
PROXY_GAVE_UP = {408, 499}


def _past_limits(error: CallFailed) -> Observation:
    """Asking again would only fetch the same answer."""
    reason = f"The agent's reply could not be read. {error}. Ask for a smaller result."
    return Observation(Seen.FAILED, reason, "reply_too_large", may_be_running=True)


def failed_send(error: CallFailed | RpcError) -> Observation:
    if isinstance(error, NotConnected):
        return Observation(Seen.NOT_DELIVERED, str(error), health.UNREACHABLE)
    if isinstance(error, rpc.Unreadable):
        return _past_limits(error)
    if isinstance(error, CallFailed):
        return Observation(Seen.OUTCOME_UNKNOWN, str(error))
    if error.is_rate_limit:
        return Observation(Seen.NOT_DELIVERED, "The agent is rate limited", health.RATE_LIMITED)
    if error.is_unauthorized:
        reason = f"The agent refused our token (HTTP {error.status}). {BEARER_FIX}"
        return Observation(Seen.FAILED, reason, "unauthorized")
    has_no_verdict = error.code == rpc.INTERNAL_ERROR or (error.status < 300 and not error.code)
    if error.status >= 500 or error.status in PROXY_GAVE_UP or has_no_verdict:
        code = health.UNREACHABLE if error.status in GATEWAY_DOWN else ""
        return Observation(Seen.OUTCOME_UNKNOWN, f"The endpoint answered: {error}", code)
    reason = (
        f"The endpoint refused the task: {error}. An admin can check it in Settings → Executors."
    )
    return Observation(Seen.FAILED, reason, "refused")


def failed_check(error: CallFailed | RpcError) -> Observation:
    if isinstance(error, rpc.Unreadable | Oversized):
        return _past_limits(error)
    if isinstance(error, CallFailed):
        return Observation(Seen.UNREACHABLE, str(error), health.UNREACHABLE)
    if error.is_unauthorized:
        return Observation(Seen.UNREACHABLE, f"HTTP {error.status}. {BEARER_FIX}", "unauthorized")
    if error.code == rpc.TASK_NOT_FOUND:
        return Observation(Seen.NOT_FOUND, "The agent answered that it holds no such task.")
    return Observation(Seen.UNREACHABLE, f"The endpoint answered: {error}", health.UNREACHABLE)
