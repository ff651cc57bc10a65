"""A pooled task's reservation on a runner, and the runner's three calls about it."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID, uuid4, uuid5

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from artifactbridge.core.errors import Conflict, Unauthorized
from artifactbridge.core.secrets import hash_token, new_token
from artifactbridge.core.text import iso_time
from delegations.executors.models import Executor
from delegations.executors.observations import Observation, Seen, Source
from delegations.executors.pool.transport import journal_id
from delegations.lifecycle import tokens, writer
from delegations.lifecycle.actions import check_now
from delegations.lifecycle.machine import Observed
from delegations.lifecycle.models import Assignment, Delegation
from delegations.lifecycle.states import IN_FLIGHT

START_WINDOW = timedelta(minutes=5)
Json = dict[str, Any]


class StartRefused(Conflict):
    """The runner reads a refused start in a shape of its own."""

    def body(self) -> Json:
        return {"outcome": "refused", "reason": self.code}


def reserve(delegation: Delegation, runner: Executor) -> None:
    """Freezes the envelope and mints the control credential. The runner is locked."""
    occupied = Assignment.objects.filter(
        delegation__executor=runner, delegation__holds_slot=True, attempt=F("delegation__attempt")
    )
    taken = set(occupied.values_list("slot", flat=True))
    slot = next(number for number in range(len(taken) + 1) if number not in taken)
    runner.reservations += 1
    runner.save(update_fields=["reservations"])
    assignment_id, credential = uuid4(), new_token("agx")
    Assignment.objects.create(
        id=assignment_id,
        delegation=delegation,
        attempt=delegation.attempt,
        slot=slot,
        control_credential=credential,
        control_hash=hash_token(credential),
        envelope={
            "protocolVersion": 1,
            "dispatchId": f"agd_{uuid4().hex}",
            "commandSequence": 1,
            "setupRevision": 1,
            "startBy": iso_time(timezone.now() + START_WINDOW),
            "binding": {
                "workspaceId": str(delegation.workspace_id),
                "serviceId": str(delegation.agent_id),
                "delegationId": str(delegation.pk),
                "assignmentId": str(assignment_id),
                "executorId": str(runner.pk),
                "slotId": str(uuid5(runner.pk, str(slot))),
                "executionGeneration": 1,
                "reservationGeneration": str(runner.reservations),
                "executorConnectionRevision": str(runner.connection.revision),
            },
        },
    )


@transaction.atomic
def requeue(delegation_id: UUID, undelivered: Observed) -> Delegation:
    """The proof covers one send. While it waited to be stored, a re-send may have got through."""
    delegation = writer.lock_with_room(delegation_id)
    assignment = Assignment.objects.filter(delegation=delegation, attempt=undelivered.attempt)
    if not assignment.filter(is_started=True).exists():
        writer.apply(delegation, undelivered)
    return delegation


def authenticate(credential: str) -> Assignment:
    """The credential outlives its task, because a refused report silences the runner for good."""
    try:
        return Assignment.objects.get(control_hash=hash_token(credential))
    except Assignment.DoesNotExist:
        raise Unauthorized("This control credential is not known.") from None


def _lock(assignment: Assignment, binding: Json, refusal: type[Conflict]) -> Delegation:
    if binding != assignment.envelope["binding"]:
        raise refusal("The binding is another assignment's.", code="assignment_tuple_mismatch")
    delegation = writer.lock_with_room(assignment.delegation_id)
    assignment.refresh_from_db(fields=["is_started", "report_sequence"])
    return delegation


def _require_live(assignment: Assignment, delegation: Delegation) -> None:
    if assignment.attempt != delegation.attempt:
        raise Conflict("The task has a later assignment.", code="assignment_stale")
    if delegation.room.is_closed:
        raise Conflict("The Room is closed.", code="room_closed")
    if delegation.state not in IN_FLIGHT:
        raise Conflict("The task is no longer active.", code="delegation_not_active")


@transaction.atomic
def start(assignment: Assignment, *, binding: Json, dispatch_id: str, journal: str) -> Json:
    """Replays the permit that the reservation granted."""
    delegation = _lock(assignment, binding, StartRefused)
    if dispatch_id != assignment.envelope["dispatchId"]:
        raise StartRefused("The dispatch is another one.", code="assignment_tuple_mismatch")
    if journal != journal_id(assignment.pk):
        raise StartRefused("Another journal owns this start.", code="start_owned")
    is_late = timezone.now() > datetime.fromisoformat(assignment.envelope["startBy"])
    if is_late and not assignment.report_sequence:
        raise StartRefused("It is too late to start.", code="start_deadline_passed")
    _require_live(assignment, delegation)
    assignment.is_started = True
    assignment.save(update_fields=["is_started"])
    return {"outcome": "permit", "permit": assignment.envelope | {"startJournalId": journal}}


@transaction.atomic
def bootstrap(assignment: Assignment, *, binding: Json, journal: str) -> Json:
    """Mints the task credential. Calling again replaces it, which is how a runner renews."""
    delegation = _lock(assignment, binding, Conflict)
    if journal != journal_id(assignment.pk):
        raise Conflict("Another journal owns this start.", code="start_owned")
    _require_live(assignment, delegation)
    if not assignment.is_started:
        raise Conflict("Call start first.", code="assignment_not_started")
    tokens.revoke(delegation, "credential_revoked")
    credential, expires_at = tokens.mint(delegation, "dlc")
    return {"credential": credential, "expiresAt": iso_time(expires_at)}


@transaction.atomic
def report(assignment: Assignment, *, binding: Json, sequence: int, kind: str) -> Json:
    """A report carries no text, so the end of a task only prompts a check."""
    delegation = _lock(assignment, binding, Conflict)
    is_occupant = delegation.holds_slot and delegation.attempt == assignment.attempt
    if is_new := sequence > assignment.report_sequence:
        assignment.report_sequence = sequence
        assignment.save(update_fields=["report_sequence"])
    if is_new and is_occupant:
        if kind == "stopped":
            check_now(delegation)
        else:
            seen = Observation(Seen.WORKING if kind == "running" else Seen.CANCELED)
            writer.apply(delegation, Observed(assignment.attempt, Source.CALLBACK, seen))
    return {"recorded": is_new, "currentOccupant": is_occupant}
