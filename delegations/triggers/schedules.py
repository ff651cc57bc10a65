"""Recurring tasks. A run and the move to the next due time commit together."""

from datetime import datetime
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db import transaction
from django.utils import timezone

from artifactbridge.core.errors import Conflict, Invalid, Refusal
from artifactbridge.workspaces.models import Member
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.origins import Origin
from delegations.lifecycle.scope import TaskScope
from delegations.lifecycle.starting import start_task
from delegations.triggers import access, actions, timetable
from delegations.triggers.models import Schedule
from rooms.access import lock_room
from rooms.events import append_event
from rooms.models import AuthorKind, EventType, Room


@transaction.atomic
def create_schedule(*, member: Member, room_id: UUID, **fields: Any) -> Schedule:
    """`fields` are `cron`, `time_zone` and those of `actions.configure`."""
    return _configured(actions.new_trigger(Schedule, member, room_id), fields)


@transaction.atomic
def change_schedule(*, member: Member, room_id: UUID, trigger_id: UUID, **changes: Any) -> Schedule:
    return _configured(actions.own_trigger(Schedule, member, room_id, trigger_id), changes)


def _configured(schedule: Schedule, changes: dict[str, Any]) -> Schedule:
    if not changes.get("agent_id", schedule.agent_id):
        raise Invalid("A schedule needs an agent.")
    cron = timetable.checked_cron(changes.get("cron", schedule.cron))
    zone = timetable.checked_zone(changes.get("time_zone", schedule.time_zone))
    if (cron, zone) != (schedule.cron, schedule.time_zone):
        schedule.cron, schedule.time_zone = cron, zone
        schedule.next_run_at = timetable.next_run(cron, zone, timezone.now())
    actions.configure(schedule, changes)
    return schedule


def upcoming(schedule: Schedule, count: int = 3) -> list[datetime]:
    if not schedule.is_active:
        return []
    first = schedule.next_run_at
    after = max(first, timezone.now())
    return [first, *timetable.next_runs(schedule.cron, schedule.time_zone, after, count - 1)]


@transaction.atomic
def run_now(*, member: Member, room_id: UUID, trigger_id: UUID) -> Delegation:
    """One extra run, even while it is paused. The timetable stays as it is."""
    schedule = actions.own_trigger(Schedule, member, room_id, trigger_id)
    actions.require_able(schedule)
    task = _start(schedule, schedule.room)
    schedule.save()
    return task


@transaction.atomic
def run_if_due(schedule_id: UUID) -> None:
    """However many runs were missed while the server was down, one is made up."""
    room_id = Schedule.objects.filter(pk=schedule_id).values_list("room", flat=True).first()
    if room_id is None:
        return
    room, now = lock_room(room_id), timezone.now()
    due = access.triggers_in(Schedule, room).filter(stop_reason="", next_run_at__lte=now)
    schedule = due.filter(pk=schedule_id).first()
    if schedule is None:
        return
    if reason := access.why_it_cannot_run(schedule, room):
        actions.stop(schedule, room, reason)
        return
    try:
        with transaction.atomic():
            _start(schedule, room)
    except Refusal as refusal:
        local = schedule.next_run_at.astimezone(ZoneInfo(schedule.time_zone))
        schedule.last_problem = f"Skipped the run of {local:%d %b, %H:%M}. {refusal.message}"
    schedule.next_run_at = timetable.next_run(schedule.cron, schedule.time_zone, now)
    schedule.save()


def skip_missed_runs() -> None:
    """After a restore: the installation that was backed up may have made them already."""
    now = timezone.now()
    for schedule in Schedule.objects.filter(next_run_at__lte=now):
        schedule.next_run_at = timetable.next_run(schedule.cron, schedule.time_zone, now)
        schedule.save(update_fields=["next_run_at"])


def _start(schedule: Schedule, room: Room) -> Delegation:
    # Found by its request, so that a run that someone sent again counts too.
    runs = room.delegations.filter(request__data__schedule_id=str(schedule.pk))
    if runs.filter(finished_at=None).exists() or runs.filter(holds_slot=True).exists():
        raise Conflict("The run before has not finished.", code="still_running")
    assert schedule.agent is not None
    origin = Origin(AuthorKind.SCHEDULE, schedule.pk, schedule.name)
    request = append_event(
        room,
        EventType.MESSAGE,
        origin.author(schedule.owner),
        schedule.instructions,
        data={"schedule_id": str(schedule.pk)},
    )
    scope = TaskScope(schedule.space_id)
    task = start_task(schedule.owner, room, schedule.agent, request, scope, origin)
    schedule.last_task, schedule.last_problem = task, ""
    return task
