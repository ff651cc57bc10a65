"""The one writer of a delegation's state, with everything that must commit alongside it."""

import logging
from dataclasses import fields
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from artifactbridge.core.commits import group_commit
from artifactbridge.core.compiled import Compiled, Param, insert, update
from artifactbridge.core.logs import logging_as
from artifactbridge.workspaces.models import Member
from delegations.executors.observations import Seen, Source
from delegations.lifecycle import announcements, queue, tokens
from delegations.lifecycle.evidence import evidence_for
from delegations.lifecycle.machine import Cause, Observed, Status, advance
from delegations.lifecycle.models import Delegation, Step
from delegations.lifecycle.states import FINAL, IN_FLIGHT, State, Stop
from rooms.access import lock_room
from rooms.events import mark_changed
from rooms.models import Room

logger = logging.getLogger(__name__)

FIRST_CHECK = timedelta(seconds=1)
DOUBTS = {Seen.OUTCOME_UNKNOWN, Seen.UNREACHABLE, Seen.NOT_FOUND}


_locked = Compiled(
    lambda: (
        Delegation.objects.select_for_update(of=["self"], no_key=True)
        .select_related("agent")
        .filter(pk=Param("id"))
    )
)
_room_of = Compiled(lambda: Delegation.objects.filter(pk=Param("id")).values_list("room"))


def lock_delegation(room: Room, delegation_id: UUID) -> Delegation:
    """The last lock in the order workspace, Room, agent, executor, delegation."""
    delegation = _locked.get(id=delegation_id)
    delegation.room = room
    return delegation


def lock_with_room(delegation_id: UUID) -> Delegation:
    [(room_id,)] = _room_of.rows(id=delegation_id)
    return lock_delegation(lock_room(room_id), delegation_id)


@group_commit
def lock_and_apply(delegation_id: UUID, cause: Cause) -> Delegation:
    delegation = lock_with_room(delegation_id)
    apply(delegation, cause)
    return delegation


def apply(
    delegation: Delegation, cause: Cause, *, actor: Member | None = None, **columns: Any
) -> bool:
    """Moves a locked delegation on, and says whether the cause changed anything.

    `columns` are saved with the change.
    """
    before = Status(**{field.name: getattr(delegation, field.name) for field in fields(Status)})
    after = advance(before, cause, can_resume=not delegation.agent.is_pooled)
    if after == before:
        return False
    changes = {name: value for name, value in vars(after).items() if value != vars(before)[name]}
    vars(delegation).update(changes)
    if before.holds_slot and not after.holds_slot:
        queue.wake(delegation)
    changes |= _bookkeeping(delegation, before, cause) | columns
    if before.state in IN_FLIGHT and after.state not in IN_FLIGHT:
        tokens.revoke(delegation, _refusal_code(after))
    is_visible = bool(changes.keys() & {"state", "note", "stop"})
    if is_visible:
        changes |= announcements.announce(delegation, before, cause)
        is_about_stopping = "stop" in changes and "state" not in changes
        label = Stop(after.stop).label if is_about_stopping else delegation.label
        record_transition(delegation, label, evidence_for(cause, actor))
        mark_changed(delegation.room, delegation.card_id)
        transaction.on_commit(partial(_log, delegation.pk, after))
    for name, value in changes.items():
        setattr(delegation, name, value)
    update(delegation, changes)
    if after.state == State.QUEUED or (after.stop == Stop.REQUESTED and "stop" in changes):
        queue.wake(delegation)
    return True


def record_transition(delegation: Delegation, label: str, evidence: str) -> None:
    step = Step(
        delegation=delegation,
        kind=Step.Kind.TRANSITION,
        generation=delegation.generation,
        name=delegation.state,
        label=label,
        code=delegation.note,
        evidence=evidence,
    )
    insert(step)


def _log(delegation_id: UUID, status: Status) -> None:
    with logging_as(delegation_id=delegation_id):
        logger.info("The task is now %s", " ".join(filter(None, [status.state, status.note])))


def _refusal_code(status: Status) -> str:
    if status.note == "room_closed":
        return "room_closed"
    has_replied = status.state in {State.ANSWERED, State.NEEDS_INPUT}
    return "delegation_not_active" if has_replied else "credential_revoked"


def _bookkeeping(delegation: Delegation, before: Status, cause: Cause) -> dict[str, Any]:
    """The queue, check and time columns that follow from the delegation's new status."""
    now, state = timezone.now(), delegation.state
    columns: dict[str, Any] = {}
    if state != before.state or delegation.note != before.note:
        has_doubt = isinstance(cause, Observed) and cause.observation.seen in DOUBTS
        columns["detail"] = (
            cause.observation.text if isinstance(cause, Observed) and has_doubt else ""
        )
        columns["queue_rank"] = queue.rank(delegation) if state == State.QUEUED else None
    if state == State.SENDING and before.state == State.QUEUED:
        columns |= {"sent_at": now, "check_at": now + FIRST_CHECK, "checks": 0}
        columns["started_at"] = delegation.started_at or now
    if state == State.QUEUED and delegation.agent.is_pooled:
        delegation.executor = columns["executor"] = None
    if state in FINAL and before.state not in FINAL:
        columns["finished_at"] = now
    if not delegation.holds_slot:
        columns |= {"check_at": None, "check_is_urgent": False, "holder_id": None}
        # So that a search by context never takes this task for a later one.
        seen = cause.observation.task_id if isinstance(cause, Observed) else ""
        known = {*delegation.past_task_ids, delegation.task_id, seen} - {""}
        columns["past_task_ids"] = sorted(known)
    elif delegation.stop == Stop.REQUESTED and (
        before.stop != Stop.REQUESTED
        or (isinstance(cause, Observed) and cause.source is Source.SEND)
    ):
        columns |= {"check_at": now, "checks": 0}
    return columns
