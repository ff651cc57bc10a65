"""The writes that webhooks and schedules share."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from artifactbridge.core.errors import Conflict, Forbidden, Invalid
from artifactbridge.core.text import checked_line, checked_text
from artifactbridge.inbox import actions as inbox
from artifactbridge.inbox.models import Kind
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.models import Member
from delegations.executors.access import access_agent
from delegations.lifecycle.scope import TaskScope, check_scope
from delegations.triggers import access, timetable
from delegations.triggers.access import T, access_trigger
from delegations.triggers.models import InboundWebhook, Schedule, Trigger
from rooms.access import access_open_room, lock_room, may_delegate
from rooms.models import Room

MAX_IN_A_ROOM = 50
MAX_INSTRUCTIONS = 8_000


def new_trigger(kind: type[T], member: Member, room_id: UUID) -> T:
    """Locks the Room and returns an unsaved row for `configure`."""
    room = access_open_room(member, room_id)
    if not may_delegate(member, room):
        raise Forbidden(
            "In this private Room only the owner can add webhooks and schedules.",
            code="delegation_not_allowed",
        )
    if access.triggers_in(kind, room).count() >= MAX_IN_A_ROOM:
        raise Conflict(
            f"A Room can have {MAX_IN_A_ROOM} {kind._meta.verbose_name_plural}. Delete one first.",
            code="limit_reached",
        )
    return kind(room=room, owner=member)


def own_trigger(kind: type[T], member: Member, room_id: UUID, trigger_id: UUID) -> T:
    trigger = access_trigger(kind, member, room_id, trigger_id, lock=True)
    access.require_own(member, trigger)
    return trigger


def configure(trigger: Trigger, changes: Mapping[str, Any]) -> None:
    """Checks and saves any of `name`, `agent_id`, `instructions` and `space_id`."""
    owner, is_new = trigger.owner, trigger._state.adding
    trigger.name = checked_line(changes.get("name", trigger.name), "The name", limit=100)
    agent_id = changes.get("agent_id", trigger.agent_id)
    trigger.agent = access_agent(owner, agent_id) if agent_id else None
    trigger.instructions = checked_text(
        changes.get("instructions", trigger.instructions),
        "The task for the agent",
        limit=MAX_INSTRUCTIONS,
        required=trigger.agent is not None,
    )
    if trigger.agent:
        trigger.space_id = changes.get("space_id", trigger.space_id)
        check_scope(owner, TaskScope(trigger.space_id), [trigger.agent])
    elif changes.get("space_id") or (is_new and trigger.instructions):
        raise Invalid("A task and a Space need an agent. Choose one, or leave them out.")
    else:
        trigger.space_id, trigger.instructions = None, ""
    trigger.last_problem = ""
    trigger.save()
    record(owner, trigger, "created" if is_new else "changed")


def record(actor: Member, trigger: Trigger, verb: str) -> None:
    kind = "schedule" if isinstance(trigger, Schedule) else "inbound_webhook"
    audit.record(actor, f"{kind}.{verb}", id=trigger.pk, room_id=trigger.room_id)


@transaction.atomic
def pause(kind: type[T], *, member: Member, room_id: UUID, trigger_id: UUID) -> T:
    trigger = access_trigger(kind, member, room_id, trigger_id, lock=True)
    access.require_may_stop(member, trigger)
    if trigger.is_active:
        trigger.stop_reason = f"{member.name} paused it."
        trigger.save(update_fields=["stop_reason"])
        record(member, trigger, "paused")
    return trigger


@transaction.atomic
def resume(kind: type[T], *, member: Member, room_id: UUID, trigger_id: UUID) -> T:
    """A schedule goes on from now: it does not make up for what it missed while stopped."""
    trigger = own_trigger(kind, member, room_id, trigger_id)
    if not trigger.is_active:
        require_able(trigger)
        trigger.stop_reason = trigger.last_problem = ""
        if isinstance(trigger, Schedule):
            trigger.next_run_at = timetable.next_run(
                trigger.cron, trigger.time_zone, timezone.now()
            )
        trigger.save()
        inbox.resolve(_subject(trigger))
        record(member, trigger, "resumed")
    return trigger


def require_able(trigger: Trigger) -> None:
    if reason := access.why_it_cannot_run(trigger, trigger.room):
        raise Conflict(f"{reason} Put that right first.", code="cannot_run")


@transaction.atomic
def delete(kind: type[T], *, member: Member, room_id: UUID, trigger_id: UUID) -> None:
    trigger = access_trigger(kind, member, room_id, trigger_id, lock=True)
    access.require_may_stop(member, trigger)
    record(member, trigger, "deleted")
    inbox.resolve(_subject(trigger))
    trigger.delete()


def stop(trigger: Trigger, room: Room, reason: str) -> None:
    """Needs the Room's lock. The owner is told, unless the Room itself is gone for them."""
    trigger.stop_reason = reason
    trigger.save(update_fields=["stop_reason"])
    if reason not in {access.ROOM_CLOSED, access.OWNER_LEFT}:
        inbox.notify(
            member_ids=[trigger.owner_id],
            kind=Kind.FAILURE,
            title=f"The {trigger._meta.verbose_name} {trigger.name} in {room.title} has stopped",
            url=trigger.get_absolute_url(),
            subject=_subject(trigger),
            audience=room.audience_id,
            body=reason,
        )


def stop_those_that_cannot_act(room: Room) -> None:
    """Needs the Room's lock. A webhook that has lost only its agent still posts."""
    for webhook in access.triggers_in(InboundWebhook, room).filter(stop_reason=""):
        if reason := access.why_it_cannot_post(webhook, room):
            stop(webhook, room, reason)
    for schedule in access.triggers_in(Schedule, room).filter(stop_reason=""):
        if reason := access.why_it_cannot_run(schedule, room):
            stop(schedule, room, reason)


def stop_in_rooms_with(**lookup: object) -> None:
    room_ids = {
        *InboundWebhook.objects.filter(**lookup).values_list("room", flat=True),
        *Schedule.objects.filter(**lookup).values_list("room", flat=True),
    }
    for room_id in sorted(room_ids):
        stop_those_that_cannot_act(lock_room(room_id))


def _subject(trigger: Trigger) -> str:
    return f"trigger:{trigger.pk}"
