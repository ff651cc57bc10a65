"""What members do to a task that exists, and what ends tasks on their behalf."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from artifactbridge.core.errors import Conflict
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.access import require_admin
from artifactbridge.workspaces.models import Member
from delegations.lifecycle import queue, writer
from delegations.lifecycle.access import access_delegation, oversee_delegation, require_control
from delegations.lifecycle.machine import Cancel, Command
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.origins import IN_PERSON, Origin
from delegations.lifecycle.starting import checked_message
from delegations.lifecycle.states import State
from rooms.access import access_open_room, lock_room
from rooms.events import append_event
from rooms.models import Event, EventType, Room


def _lock_to_control(member: Member, delegation_id: UUID) -> Delegation:
    delegation, _ = oversee_delegation(member, delegation_id)
    require_control(member, delegation)
    return writer.lock_delegation(lock_room(delegation.room_id), delegation_id)


@transaction.atomic
def cancel(*, member: Member, delegation_id: UUID) -> None:
    if writer.apply(_lock_to_control(member, delegation_id), Cancel(), actor=member):
        audit.record(member, "task.canceled", delegation_id=delegation_id)


@transaction.atomic
def reconcile(*, member: Member, delegation_id: UUID) -> None:
    check_now(_lock_to_control(member, delegation_id))


def check_now(delegation: Delegation) -> None:
    """Asks the executor again, ahead of routine checks. It never resends."""
    if delegation.holds_slot:
        delegation.check_at, delegation.check_is_urgent = timezone.now(), True
        delegation.save(update_fields=["check_at", "check_is_urgent"])
        queue.wake(delegation)


@transaction.atomic
def release_slot(*, member: Member, delegation_id: UUID) -> None:
    """Frees the slot of a canceled task whose executor never said that it is over."""
    require_admin(member)
    delegation = _lock_to_control(member, delegation_id)
    if delegation.is_open:
        raise Conflict("Cancel the task before you release its slot.", code="not_canceled")
    if writer.apply(delegation, Command.RELEASE, actor=member):
        audit.record(member, "task.slot_released", delegation_id=delegation_id)


@transaction.atomic
def answer(*, member: Member, delegation_id: UUID, body: str, origin: Origin = IN_PERSON) -> None:
    room = access_open_room(member, access_delegation(member, delegation_id).room_id)
    delegation = writer.lock_delegation(room, delegation_id)
    if delegation.state != State.NEEDS_INPUT:
        raise Conflict(
            f"This task is not waiting for an answer: it is {delegation.label}.",
            code="no_open_question",
        )
    event = append_event(
        room,
        EventType.ANSWER,
        origin.author(member),
        checked_message(body),
        delegation_id=delegation.pk,
        in_reply_to_id=delegation.question_id,
    )
    resume(delegation, event, member)


def resume(delegation: Delegation, answer: Event, member: Member) -> None:
    exchange = [*delegation.exchange, str(answer.pk)]
    writer.apply(delegation, Command.ANSWER, actor=member, exchange=exchange)


def cancel_in_room(room: Room, delegations: QuerySet[Delegation], reason: str) -> None:
    """The caller holds the Room's lock."""
    for delegation_id in list(delegations.values_list("pk", flat=True)):
        writer.apply(writer.lock_delegation(room, delegation_id), Cancel(reason))


def cancel_everywhere(delegations: QuerySet[Delegation], reason: str) -> None:
    for room_id in sorted(set(delegations.values_list("room", flat=True))):
        cancel_in_room(lock_room(room_id), delegations.filter(room=room_id), reason)
