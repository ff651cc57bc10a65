from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from artifactbridge.core.compiled import Compiled, Param
from artifactbridge.core.errors import Conflict, Forbidden
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Member
from rooms.models import Event, ReadMark, Room

_locked = Compiled(lambda: Room.objects.select_for_update(no_key=True).filter(pk=Param("id")))


def lock_room(room_id: UUID) -> Room:
    """The first lock that any write takes. It orders the Room's events and access changes."""
    return _locked.get(id=room_id)


def access_room(member: Member, room_id: UUID, *, lock: bool = False) -> Room:
    if lock:
        # A separate statement, so that the check below sees what the last holder committed.
        mine = Room.objects.filter(pk=room_id, workspace=member.workspace_id)
        list(mine.select_for_update(no_key=True).values_list("pk"))
    return found(Room.objects.visible_to(member).select_related("audience"), "Room", pk=room_id)


def access_open_room(member: Member, room_id: UUID) -> Room:
    """Locks the Room for a write."""
    room = access_room(member, room_id, lock=True)
    if room.is_closed:
        raise Conflict("This Room is closed. Its owner can reopen it.", code="room_closed")
    return room


def rooms_with_read_marks(member: Member) -> QuerySet[Room]:
    """Each has `read_seq`; it has unread events while `last_seq` is greater."""
    mark = ReadMark.objects.filter(room=OuterRef("pk"), member=member).values("seq")
    rooms = Room.objects.visible_to(member).select_related("audience")
    return rooms.annotate(read_seq=Coalesce(Subquery(mark), 0))


def may_manage(member: Member, room: Room) -> bool:
    """For a Room that the member can open."""
    return member.pk == room.owner_id or member.is_admin


def require_manager(member: Member, room: Room) -> None:
    if not may_manage(member, room):
        raise Forbidden("Only the Room's owner or an admin can do this.", code="owner_required")


def require_owner(member: Member, room: Room) -> None:
    if member.pk != room.owner_id:
        raise Forbidden("Only the Room's owner can do this.", code="owner_required")


def may_delegate(member: Member, room: Room) -> bool:
    return room.audience.everyone or room.members_may_delegate or member.pk == room.owner_id


def may_erase(member: Member, event: Event) -> bool:
    return member.is_admin or member.pk == event.member_id
