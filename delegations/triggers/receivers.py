"""Stops a trigger as soon as its owner's authority ends. Each delivery and run checks again."""

from django.dispatch import receiver

from artifactbridge.ops.signals import backup_restored
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.signals import member_removed
from delegations.executors.models import Agent
from delegations.executors.signals import agent_removed
from delegations.triggers.actions import stop_in_rooms_with, stop_those_that_cannot_act
from delegations.triggers.schedules import skip_missed_runs
from rooms.models import Room
from rooms.signals import room_access_lost, room_closed


@receiver([room_closed, room_access_lost])
def stop_triggers_of_room(room: Room, **_: object) -> None:
    stop_those_that_cannot_act(room)


@receiver(member_removed)
def stop_triggers_of_removed_member(member: Member, **_: object) -> None:
    stop_in_rooms_with(owner=member)


@receiver(agent_removed)
def stop_schedules_of_removed_agent(agent: Agent, **_: object) -> None:
    stop_in_rooms_with(agent=agent)


@receiver(backup_restored)
def skip_runs_that_may_have_happened(**_: object) -> None:
    skip_missed_runs()
