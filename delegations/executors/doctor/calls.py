"""The doctor's POSTs. None of them starts a task."""

import secrets
from copy import copy
from typing import Any
from uuid import UUID, uuid4

from django.utils import timezone

from artifactbridge.core.outbound import CallFailed
from artifactbridge.core.text import iso_time
from delegations.executors.a2a import rpc
from delegations.executors.a2a.replies import as_dict, dicts_in
from delegations.executors.a2a.rpc import RpcError
from delegations.executors.doctor.cards import quoted
from delegations.executors.doctor.findings import Examination, Fault
from delegations.executors.models import Connection, ExecutorKind

PROBE = "artifactbridge/pool/capability"
PROTOCOL_2 = "https://artifactbridge.com/extensions/pool-runtime-protocol/2"
CAPABILITIES = [
    "assignment_tuple_start_ownership",
    "scoped_space_document_skill",
    "per_task_credentials_fresh_sessions",
    "durable_inspect_recovery",
    "cancel_report_fencing",
    "cloud_start_headers_v1",
]
ROOM_SPACE_CAPABILITY = "room_space_context_v1"
RUNNER_PIN = "cd5de06e5a435b9d1e4ea8f7d81819ff48f0b012"
RUNNER_FIX = f"Run Hermes 0.22.2 or a later 0.22 with the plugin at {RUNNER_PIN}."
WRONG_BEARER: dict[str, str] = {
    ExecutorKind.A2A: (
        "Enter the token that the agent expects. For Hermes it is the part after the colon in "
        "A2A_PEER_TOKENS, in the serving profile's .env; restart the gateway if you changed it."
    ),
    ExecutorKind.FLEET: "Enter the token that was made when the receiver was last deployed.",
    ExecutorKind.RUNNER: "Enter the runner's A2A_BEARER_TOKEN, or its token in A2A_PEER_TOKENS.",
}


def _failure(exam: Examination, error: CallFailed | RpcError) -> Fault | None:
    """None if a JSON-RPC server let us in, whatever it then made of the call."""
    if isinstance(error, RpcError) and error.status == 401:
        text = "The agent refused the bearer token (HTTP 401)."
        return Fault("bearer", text, WRONG_BEARER[exam.kind])
    if isinstance(error, RpcError) and error.status == 403:
        fix = (
            "Check the token. For Hermes, add its peer name to A2A_TRUSTED_PEERS and restart the "
            "serving gateway."
        )
        return Fault("bearer", "The agent does not trust this bearer token (HTTP 403).", fix)
    if isinstance(error, RpcError) and (error.code or error.is_rate_limit):
        return None
    fix = "Check that the proxy passes POST requests and the Authorization header to the agent."
    return Fault("bearer", f"A test call to {exam.connection.rpc_url} failed: {error}.", fix)


async def _ask_for_no_task(connection: Connection) -> CallFailed | RpcError | None:
    method = "GetTask" if connection.protocol == "1.0" else "tasks/get"
    params = {"id": uuid4().hex} | ({"tenant": connection.tenant} if connection.tenant else {})
    try:
        await rpc.call(connection, method, params, protocol=connection.protocol)
    except (CallFailed, RpcError) as error:
        return error
    return None


async def check_bearer(exam: Examination) -> None:
    """Two POSTs: one with the bearer, and one with a token that nobody has."""
    error = await _ask_for_no_task(exam.connection)
    if error and (fault := _failure(exam, error)):
        raise fault
    if "invalid_pool_headers" in str(error):
        fix = "Add it as a cloud runner, or enter the stock A2A port (9900)."
        raise Fault("protocol", "This endpoint is a cloud runner's pool listener.", fix)
    stranger = copy(exam.connection)
    stranger.bearer = secrets.token_urlsafe(24)
    refusal = await _ask_for_no_task(stranger)
    if refusal is None or _is_let_in(refusal):
        exam.warn(
            "bearer",
            "The endpoint accepts any token, so anyone who can reach it can run tasks on it.",
            "Make it require the token. For Hermes, set A2A_PEER_TOKENS and restart the gateway.",
        )
    elif isinstance(error, RpcError) and error.is_rate_limit:
        text = "The endpoint is rate limited, so the token could not be confirmed."
        exam.warn("bearer", text, "Check again in a minute.")
    else:
        exam.passed("bearer", "The token is accepted, and a wrong one is not.")


def _is_let_in(answer: CallFailed | RpcError) -> bool:
    inside = {rpc.TASK_NOT_FOUND, rpc.METHOD_NOT_FOUND, rpc.INVALID_PARAMS, rpc.UNSUPPORTED}
    return isinstance(answer, RpcError) and not answer.is_unauthorized and answer.code in inside


async def probe_runner(exam: Examination, card: dict[str, Any], runner_id: UUID) -> None:
    """One POST, with no fallback. A rate limit is raised as it is, because it proves nothing."""
    extensions = dicts_in(as_dict(card.get("capabilities")).get("extensions"))
    version = 2 if any(each.get("uri") == PROTOCOL_2 for each in extensions) else 1
    wanted = [*CAPABILITIES, ROOM_SPACE_CAPABILITY] if version == 2 else CAPABILITIES
    challenge = {
        "protocolVersion": version,
        "executorId": str(runner_id),
        "executorConnectionRevision": str(exam.connection.revision),
        "nonce": secrets.token_urlsafe(32),
    }
    try:
        params = challenge | {"requiredCapabilities": wanted}
        answer = as_dict(await rpc.call(exam.connection, PROBE, params))
    except (CallFailed, RpcError) as error:
        if isinstance(error, RpcError) and error.is_rate_limit:
            raise
        raise _failure(exam, error) or _refused_probe(exam, error, runner_id) from None
    exam.passed("bearer", "The token is accepted.")
    if any(repr(answer.get(name)) != repr(value) for name, value in challenge.items()):
        fix = f"Check that nothing in front of it caches answers. {RUNNER_FIX}"
        raise Fault("capabilities", "The runner's answer does not echo this probe.", fix)
    offered = answer.get("capabilities")
    if not isinstance(offered, list) or sorted(map(str, offered)) != sorted(wanted):
        text = "The runner's capabilities are not exactly the ones that pooled tasks need."
        raise Fault("capabilities", text, RUNNER_FIX)
    exam.proof = {
        "protocol_version": version,
        "runtime_version": quoted(answer.get("runtimeVersion"), exam.connection, 100),
        "capabilities": sorted(wanted),
        "verified_at": iso_time(timezone.now()),
    }
    exam.passed("capabilities", f"All {len(wanted)} are proven, on capability protocol {version}.")


def _refused_probe(exam: Examination, error: CallFailed | RpcError, runner_id: UUID) -> Fault:
    exam.passed("bearer", "The token is accepted.")
    if "capability_mismatch" in str(error):
        fix = (
            f"Set ARTIFACTBRIDGE_POOL_EXECUTOR_ID={runner_id} and "
            f"ARTIFACTBRIDGE_POOL_CONNECTION_REVISION={exam.connection.revision} in its .env, "
            "then restart Hermes."
        )
        return Fault("capabilities", "The runner has another executor id or revision.", fix)
    fix = f"Enter the pool listener's port (9901), not the stock A2A port. {RUNNER_FIX}"
    return Fault("capabilities", f"The endpoint is not a pool listener: {error}.", fix)
