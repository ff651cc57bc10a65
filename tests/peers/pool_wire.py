"""What the pool listener accepts: exact keys, exact types, and nothing else."""

import json
import re
from datetime import datetime

from .wire import RpcError

ASSIGNMENT = "artifactbridge.assignment"
CLOUD_TERMINAL = "artifactbridge.cloudTerminal"
CANCEL = "artifactbridge.cancel"
PROBE = "artifactbridge/pool/capability"
PROTOCOL_2_MARKER = "https://artifactbridge.com/extensions/pool-runtime-protocol/2"
CAPABILITIES = [
    "assignment_tuple_start_ownership",
    "scoped_space_document_skill",
    "per_task_credentials_fresh_sessions",
    "durable_inspect_recovery",
    "cancel_report_fencing",
    "cloud_start_headers_v1",
]
CAPABILITIES_2 = [*CAPABILITIES, "room_space_context_v1"]


class Refused(Exception):
    """A final refusal, by the listener or by the server."""

    def __init__(self, code):
        super().__init__(refusal_text(code))
        self.code = code


def refusal_text(code):
    return f"ArtifactBridge pooled dispatch refused: {code}"


def same_json(left, right):
    """Unlike ==, this tells 1 from 1.0 and from true."""
    return json.dumps(left, sort_keys=True) == json.dumps(right, sort_keys=True)


def fits(value, shape):
    """Is it an object with exactly the keys of `shape`, each passing its check?"""
    return (
        isinstance(value, dict)
        and value.keys() == shape.keys()
        and all(check(value[key]) for key, check in shape.items())
    )


def exactly(expected):
    return lambda value: same_json(value, expected)


def matches(pattern):
    return lambda value: isinstance(value, str) and bool(re.fullmatch(pattern, value, re.DOTALL))


def is_a(kind):
    return lambda value: type(value) is kind


def is_positive(value):
    return type(value) is int and value >= 1


def is_counter(value):
    return matches(r"[1-9][0-9]{0,18}")(value) and int(value) < 2**63


def is_instant(value):
    try:
        return "T" in value and datetime.fromisoformat(value).tzinfo is not None
    except (TypeError, ValueError):
        return False


is_uuid = matches(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")

_ENVELOPE = {
    "protocolVersion": exactly(1),
    "dispatchId": matches(r".+"),
    "commandSequence": exactly(1),
    "setupRevision": is_positive,
    "startBy": is_instant,
    "binding": is_a(dict),
}
_BINDING = {
    "workspaceId": is_uuid,
    "serviceId": is_uuid,
    "delegationId": is_uuid,
    "assignmentId": is_uuid,
    "executorId": is_uuid,
    "slotId": is_uuid,
    "executionGeneration": is_positive,
    "reservationGeneration": is_counter,
    "executorConnectionRevision": is_counter,
}
_HEADERS = {
    "X-AB-Pool-Protocol-Version": exactly("1"),
    "X-AB-Control-Credential": matches(r"agx_[A-Za-z0-9_-]{32,}"),
    "X-AB-Start-Journal-Id": matches(r"agj_[0-9a-fA-F]{32}"),
}


def read_headers(headers):
    """The journal id and the control credential."""
    for name, check in _HEADERS.items():
        values = headers.get_all(name, [])
        if len(values) != 1 or not check(values[0]):
            raise RpcError(-32602, refusal_text("invalid_pool_headers"))
    return headers["X-AB-Start-Journal-Id"], headers["X-AB-Control-Credential"]


def read_envelope(params, journal_id, executor_id, revision):
    metadata = params.get("metadata")
    envelope = metadata.get(ASSIGNMENT) if isinstance(metadata, dict) else None
    if not isinstance(envelope, dict):
        raise Refused("missing_assignment")
    if not same_json(envelope.get("protocolVersion"), 1):
        raise Refused("unsupported_protocol_version")
    if not fits(envelope, _ENVELOPE):
        raise Refused("invalid_envelope")
    binding = envelope["binding"]
    if not fits(binding, _BINDING):
        raise Refused("invalid_binding")
    if (binding["executorId"], binding["executorConnectionRevision"]) != (executor_id, revision):
        raise Refused("executor_mismatch")
    if journal_id != "agj_" + binding["assignmentId"].replace("-", ""):
        raise Refused("journal_mismatch")
    if params["message"].get("messageId") != envelope["dispatchId"]:
        raise Refused("message_id_mismatch")
    if binding["executionGeneration"] > 1:
        raise Refused("continuation_unsupported")
    return envelope


def answer_probe(params, executor_id, revision, protocol):
    version = 2 if protocol == 2 and params.get("protocolVersion") == 2 else 1
    offered = CAPABILITIES_2 if version == 2 else CAPABILITIES

    def can_offer(names):
        if not (isinstance(names, list) and names and all(name in offered for name in names)):
            return False
        return version == 1 or sorted(names) == sorted(offered)

    echoed = {
        "protocolVersion": exactly(version),
        "executorId": exactly(executor_id),
        "executorConnectionRevision": exactly(revision),
        "nonce": matches(r".{32,128}"),
    }
    if executor_id is None or not fits(params, {**echoed, "requiredCapabilities": can_offer}):
        raise RpcError(-32602, refusal_text("capability_mismatch"))
    proof = {"capabilities": offered, "runtimeVersion": "0.2.0.dev0"}
    return {key: params[key] for key in echoed} | proof
