from collections.abc import Iterable
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from artifactbridge.core.errors import Conflict, Forbidden
from artifactbridge.core.text import checked_line
from artifactbridge.inbox import actions as inbox
from artifactbridge.workspaces import audiences, audit
from artifactbridge.workspaces.models import Member
from rooms import files, signals
from rooms.access import access_room, lock_room, may_erase, require_manager, require_owner
from rooms.events import Author, append_event, mark_changed
from rooms.models import Attachment, Event, EventType, ReadMark, Room
from spaces.catalog.access import access_space
from spaces.library.models import Version


def _checked_title(title: str) -> str:
    return checked_line(title, "The Room's title", limit=200)


@transaction.atomic
def create_room(
    *, member: Member, title: str, private: bool = False, member_ids: Iterable[UUID] = ()
) -> Room:
    return Room.objects.create(
        workspace_id=member.workspace_id,
        owner=member,
        title=_checked_title(title),
        audience=audiences.create_audience(member, everyone=not private, member_ids=member_ids),
    )


@transaction.atomic
def rename_room(*, member: Member, room_id: UUID, title: str) -> None:
    room = access_room(member, room_id, lock=True)
    require_manager(member, room)
    room.title = _checked_title(title)
    room.save(update_fields=["title"])
    mark_changed(room)


@transaction.atomic
def set_room_space(*, member: Member, room_id: UUID, space_id: UUID | None) -> None:
    room = access_room(member, room_id, lock=True)
    require_owner(member, room)
    room.space = access_space(member, space_id) if space_id else None
    room.save(update_fields=["space"])
    mark_changed(room)


@transaction.atomic
def allow_delegation(*, member: Member, room_id: UUID, allowed: bool) -> None:
    room = access_room(member, room_id, lock=True)
    require_owner(member, room)
    room.members_may_delegate = allowed
    room.save(update_fields=["members_may_delegate"])
    mark_changed(room)


@transaction.atomic
def share_room(
    *,
    member: Member,
    room_id: UUID,
    private: bool | None = None,
    member_ids: Iterable[UUID] | None = None,
) -> None:
    """Sets who can open the Room. `member_ids` replaces the list; the owner always stays."""
    room = access_room(member, room_id, lock=True)
    require_owner(member, room)
    audiences.change_audience(
        room.audience,
        everyone=None if private is None else not private,
        member_ids=None if member_ids is None else [room.owner_id, *member_ids],
    )
    audit.record(member, "room.shared", room_id=room.pk, visibility=room.audience.visibility)
    _access_changed(room, member)


@transaction.atomic
def leave_room(*, member: Member, room_id: UUID) -> None:
    room = access_room(member, room_id, lock=True)
    if room.audience.everyone:
        raise Conflict("Everyone in the workspace is in this Room, so you cannot leave it.")
    if room.owner_id == member.pk and not _pass_ownership(room):
        raise Conflict("You are the only one in this Room. Close it instead.")
    room.audience.grants.filter(member=member).delete()
    _access_changed(room, member)


def release_rooms_of(member: Member) -> None:
    """Hands the Rooms of a member who was removed to someone who is still in each."""
    for room_id in Room.objects.filter(owner=member).order_by("pk").values_list("pk", flat=True):
        room = lock_room(room_id)
        _pass_ownership(room)
        mark_changed(room)


def _pass_ownership(room: Room) -> bool:
    others = audiences.members_of(room.audience).exclude(pk=room.owner_id)
    heir = others.order_by("-is_admin", "created_at").first()
    if heir is not None:
        audiences.add_grants(room.audience, [heir.pk])
        room.owner = heir
        room.save(update_fields=["owner"])
    return heir is not None


def _access_changed(room: Room, actor: Member) -> None:
    mark_changed(room)
    signals.room_access_lost.send(Room, room=room, actor=actor)


@transaction.atomic
def close_room(*, member: Member, room_id: UUID) -> Room:
    room = access_room(member, room_id, lock=True)
    require_manager(member, room)
    if not room.is_closed:
        room.closed_at = timezone.now()
        room.save(update_fields=["closed_at"])
        signals.room_closed.send(Room, room=room, actor=member)
        append_event(room, EventType.ROOM_CLOSED, Author.of(member))
    return room


@transaction.atomic
def reopen_room(*, member: Member, room_id: UUID) -> Room:
    room = access_room(member, room_id, lock=True)
    require_manager(member, room)
    if room.is_closed:
        room.closed_at = None
        room.save(update_fields=["closed_at"])
        append_event(room, EventType.ROOM_REOPENED, Author.of(member))
    return room


@transaction.atomic
def erase_event(*, member: Member, room_id: UUID, event_id: UUID) -> Event:
    """Works in a closed Room too: a pasted secret must always be removable."""
    room = access_room(member, room_id, lock=True)
    event = audiences.found(room.events.all(), "message", pk=event_id)
    if not may_erase(member, event):
        raise Forbidden("Only the author or an admin can erase a message.")
    if event.body:
        files.delete_files_posted_by(event)
        event.body, event.erased_at = "", timezone.now()
        event.save(update_fields=["body", "erased_at"])
        mark_changed(room, event.pk)
        inbox.erase(event.pk)
        audit.record(member, "message.erased", room_id=room.pk, event_id=event.pk)
        signals.event_erased.send(Event, room=room, event=event, actor=member)
    return event


def attach_document(
    room: Room, version: Version, author: Author, *, delegation_id: UUID | None = None
) -> Attachment:
    """Shows that exact version in the Room, to those who can open the document. Needs the lock."""
    attachment = Attachment.objects.create(
        room=room, document_id=version.document_id, version=version
    )
    data = {"document_id": str(version.document_id), "version_id": str(version.pk)}
    append_event(room, EventType.CONTEXT_ATTACHED, author, delegation_id=delegation_id, data=data)
    return attachment


@transaction.atomic
def mark_read(*, member: Member, room_id: UUID, seq: int) -> None:
    """A read mark only moves forward."""
    room = access_room(member, room_id)
    seq = max(0, min(seq, room.last_seq))
    mark, _ = ReadMark.objects.get_or_create(room=room, member=member, defaults={"seq": seq})
    if mark.seq < seq:
        ReadMark.objects.filter(pk=mark.pk, seq__lt=seq).update(seq=seq)
