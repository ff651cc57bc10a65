"""A task ends when its sender's authority does. The gateway checks the same on every call."""

from django.db.models import Q
from django.dispatch import receiver

from artifactbridge.core.shutdown import process_stopped
from artifactbridge.ops.signals import backup_restored
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.signals import member_removed
from delegations.executors.models import Agent
from delegations.executors.signals import agent_removed
from delegations.lifecycle import activity, holder
from delegations.lifecycle.access import sender_has_room
from delegations.lifecycle.actions import cancel_everywhere, cancel_in_room
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.states import State
from rooms.models import Event, Room
from rooms.signals import event_erased, room_access_lost, room_closed


@receiver(room_closed)
def cancel_tasks_of_closed_room(room: Room, **_: object) -> None:
    cancel_in_room(room, room.delegations.open(), "room_closed")


@receiver(room_access_lost)
def cancel_tasks_of_former_participants(room: Room, **_: object) -> None:
    orphans = room.delegations.open().filter(~sender_has_room())
    cancel_in_room(room, orphans, "sender_lost_access")


@receiver(event_erased)
def cancel_unsent_tasks_of_erased_request(room: Room, event: Event, **_: object) -> None:
    unsent = room.delegations.open().filter(request=event, state=State.QUEUED, generation=1)
    cancel_in_room(room, unsent, "request_erased")


@receiver(member_removed)
def cancel_tasks_of_removed_member(member: Member, **_: object) -> None:
    cancel_everywhere(Delegation.objects.open().filter(sender=member), "sender_lost_access")


@receiver(agent_removed)
def cancel_tasks_of_removed_agent(agent: Agent, **_: object) -> None:
    cancel_everywhere(Delegation.objects.open().filter(agent=agent), "agent_removed")


@receiver(backup_restored)
def cancel_tasks_that_could_run_twice(**_: object) -> None:
    # A pooled task that is not known to have arrived would be sent again, or to another runner.
    unsent = Q(state=State.QUEUED) | Q(agent__executor=None, has_arrived=False)
    cancel_everywhere(Delegation.objects.open().filter(unsent), "backup_restored")


@receiver(process_stopped)
def hand_over_before_exit(**_: object) -> None:
    activity.flush()
    holder.retire()
