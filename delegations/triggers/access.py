"""Everyone in a Room sees its webhooks and schedules. Only an owner decides what theirs does."""

from typing import TypeVar
from uuid import UUID

from django.db.models import QuerySet

from artifactbridge.core.errors import Forbidden
from artifactbridge.workspaces.audiences import found, members_of
from artifactbridge.workspaces.models import Member
from delegations.executors.access import mentionable_agents
from delegations.triggers.models import Trigger
from rooms.access import access_room, may_delegate, may_manage
from rooms.models import Room
from spaces.catalog.models import Space

T = TypeVar("T", bound=Trigger)

ROOM_CLOSED = "The Room was closed."
OWNER_LEFT = "Its owner lost access to the Room."
AGENT_GONE = "Its agent was removed, or is no longer shared with its owner."


def triggers_in(kind: type[T], room: Room) -> QuerySet[T]:
    rows = kind._default_manager.filter(room=room)
    return rows.select_related("owner__user", "owner__workspace", "agent")


def access_trigger(
    kind: type[T], member: Member, room_id: UUID, trigger_id: UUID, *, lock: bool = False
) -> T:
    """The Room's lock guards its webhooks and schedules."""
    room = access_room(member, room_id, lock=lock)
    trigger = found(triggers_in(kind, room), str(kind._meta.verbose_name), pk=trigger_id)
    trigger.room = room
    return trigger


def may_stop(member: Member, trigger: Trigger, room: Room) -> bool:
    return member.pk == trigger.owner_id or may_manage(member, room)


def require_may_stop(member: Member, trigger: Trigger) -> None:
    if not may_stop(member, trigger, trigger.room):
        raise Forbidden("Only its owner, the Room's owner or an admin can do this.")


def require_own(member: Member, trigger: Trigger) -> None:
    if member.pk != trigger.owner_id:
        raise Forbidden(
            "Only its owner can do this, because it acts with their access.", code="owner_required"
        )


def why_it_cannot_post(trigger: Trigger, room: Room) -> str:
    if room.is_closed:
        return ROOM_CLOSED
    if not members_of(room.audience).filter(pk=trigger.owner_id).exists():
        return OWNER_LEFT
    if not may_delegate(trigger.owner, room):
        return "Its owner may no longer hand out work in this Room."
    return ""


def why_it_cannot_delegate(trigger: Trigger) -> str:
    owner = trigger.owner
    if trigger.agent_id and not mentionable_agents(owner).filter(pk=trigger.agent_id).exists():
        return AGENT_GONE
    if trigger.space_id and trigger.space_id not in spaces_named_to(owner, [trigger]):
        return "Its owner can no longer open its Space."
    return ""


def why_it_cannot_run(trigger: Trigger, room: Room) -> str:
    return why_it_cannot_post(trigger, room) or why_it_cannot_delegate(trigger)


def spaces_named_to(member: Member, triggers: list[T]) -> dict[UUID, Space]:
    """Of the triggers' Spaces, those that the member can open. No other may be named."""
    ids = {trigger.space_id for trigger in triggers if trigger.space_id}
    return Space.objects.visible_to(member).in_bulk(ids) if ids else {}
