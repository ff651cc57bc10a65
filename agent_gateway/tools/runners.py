"""The three calls that a cloud runner makes about an assignment."""

from typing import Annotated, Any, Literal, TypeVar

import msgspec

from agent_gateway.mcp.protocol import Headers, bearer_of, encode
from artifactbridge.core.errors import Refusal
from artifactbridge.core.json_limits import bounded
from delegations.lifecycle import assignments
from delegations.lifecycle.models import Assignment


class Body(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    binding: dict[str, Any]


class Bootstrap(Body):
    protocol_version: Literal[1]
    start_journal_id: str


class Start(Bootstrap):
    dispatch_id: str


class Report(Body):
    report_sequence: Annotated[int, msgspec.Meta(ge=1, le=2**62)]
    kind: Literal["running", "stopped", "cancel_acknowledged"]
    outcome: Literal["completed", "failed", "canceled", "timed_out", "crashed", "input_wait"] | None


B = TypeVar("B", bound=Body)


def _read(headers: Headers, body: bytes, shape: type[B]) -> tuple[Assignment, B]:
    assignment = assignments.authenticate(bearer_of(headers))
    try:
        return assignment, msgspec.json.decode(bounded(body), type=shape)
    except ValueError as error:
        raise Refusal(f"The body has the wrong shape: {str(error)[:200]}") from None


def start(headers: Headers, body: bytes) -> tuple[int, bytes]:
    assignment, call = _read(headers, body, Start)
    permit = assignments.start(
        assignment,
        binding=call.binding,
        dispatch_id=call.dispatch_id,
        journal=call.start_journal_id,
    )
    return 200, encode(permit)


def bootstrap(headers: Headers, body: bytes) -> tuple[int, bytes]:
    assignment, call = _read(headers, body, Bootstrap)
    grant = assignments.bootstrap(assignment, binding=call.binding, journal=call.start_journal_id)
    return 200, encode(grant)


def report(headers: Headers, body: bytes) -> tuple[int, bytes]:
    assignment, call = _read(headers, body, Report)
    receipt = assignments.report(
        assignment, binding=call.binding, sequence=call.report_sequence, kind=call.kind
    )
    return 200, encode(receipt)
