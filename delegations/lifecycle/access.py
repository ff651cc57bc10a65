from uuid import UUID

from django.db.models import OuterRef, Q, QuerySet

from artifactbridge.core.errors import Forbidden
from artifactbridge.core.expressions import Probe
from artifactbridge.workspaces.audiences import found, open_to
from artifactbridge.workspaces.models import Member
from delegations.lifecycle.models import Delegation
from rooms.models import Room
from spaces.catalog.models import Space


def with_details(delegations: QuerySet[Delegation]) -> QuerySet[Delegation]:
    return delegations.select_related("agent", "room", "sender__user", "question", "outcome")


def access_delegation(member: Member, delegation_id: UUID) -> Delegation:
    return found(with_details(Delegation.objects.visible_to(member)), "task", pk=delegation_id)


def oversee_delegation(member: Member, delegation_id: UUID) -> tuple[Delegation, bool]:
    """Also finds, for an admin, a task in a Room that they cannot open.

    The flag says whether they can. If not, show only its id, sender, age and state.
    """
    visible = Delegation.objects.visible_to(member).filter(pk=OuterRef("pk"))
    mine = Delegation.objects.filter(workspace=member.workspace_id)
    rows = with_details(mine).annotate(is_visible=Probe(visible))
    if not member.is_admin:
        rows = rows.filter(is_visible=True)
    delegation = found(rows, "task", pk=delegation_id)
    return delegation, vars(delegation)["is_visible"]


def may_control(member: Member, delegation: Delegation, room: Room) -> bool:
    return member.is_admin or member.pk in {delegation.sender_id, room.owner_id}


def require_control(member: Member, delegation: Delegation) -> None:
    if not may_control(member, delegation, delegation.room):
        raise Forbidden("Only the sender, the Room's owner or an admin can do this.")


def sender_has_room(prefix: str = "") -> Q:
    """Tasks, reached by `prefix`, whose sender is still a member and can still open the Room."""
    in_room = open_to(OuterRef(f"{prefix}sender"), f"{prefix}room__audience")
    return in_room & Q(**{f"{prefix}sender__removed_at": None})


def openable_spaces(member: Member, delegations: list[Delegation]) -> dict[UUID, Space]:
    """Of the tasks' Spaces, those that the member can open now. No other may be named."""
    ids = {pk for task in delegations for pk in (task.space_id, task.room_space_id) if pk}
    return Space.objects.visible_to(member).in_bulk(ids) if ids else {}
