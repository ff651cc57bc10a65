"""Writing to a Room's ordered log. The caller holds the Room's lock."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import F, OuterRef, Subquery

from artifactbridge.core import live
from artifactbridge.core.compiled import CompiledUpdate, Param, insert, update
from artifactbridge.workspaces.models import Member
from rooms.models import AuthorKind, Event, Room

MAX_MESSAGE_LENGTH = 20_000

_restamp = CompiledUpdate(lambda: Event.objects.filter(pk=Param("id")), "change")


@dataclass(frozen=True)
class Author:
    kind: str
    name: str
    member_id: UUID | None = None

    @classmethod
    def of(cls, member: Member) -> "Author":
        return cls(AuthorKind.MEMBER, member.name, member.pk)


def append_event(
    room: Room,
    type: str,
    author: Author,
    body: str = "",
    *,
    delegation_id: UUID | None = None,
    in_reply_to_id: UUID | None = None,
    data: dict[str, Any] | None = None,
) -> Event:
    room.last_seq += 1
    room.last_change += 1
    event = Event(
        room=room,
        seq=room.last_seq,
        change=room.last_change,
        type=type,
        body=body,
        author_kind=author.kind,
        author_name=author.name,
        member_id=author.member_id,
        delegation_id=delegation_id,
        in_reply_to_id=in_reply_to_id,
        data=data or {},
    )
    insert(event)
    room.last_activity_at = event.created_at
    update(room, ["last_seq", "last_change", "last_activity_at"])
    live.announce(room.pk)
    return event


def mark_changed(room: Room, event_id: UUID | None = None) -> None:
    """Makes open pages draw an event again or, with no event, the Room's own details."""
    room.last_change += 1
    update(room, ["last_change"])
    if event_id:
        _restamp.run(id=event_id, change=room.last_change)
    live.announce(room.pk)


def lock_idle_rooms(room_ids: Collection[UUID]) -> set[UUID]:
    """To wait for one Room while holding others would stall those, or deadlock."""
    rooms = Room.objects.filter(pk__in=room_ids).select_for_update(no_key=True, skip_locked=True)
    return set(rooms.values_list("pk", flat=True))


def mark_many_changed(room_ids: Collection[UUID], event_ids: Collection[UUID]) -> None:
    """`mark_changed` for many Rooms at once. Events of one Room share their change number."""
    Room.objects.filter(pk__in=room_ids).update(last_change=F("last_change") + 1)
    latest = Room.objects.filter(pk=OuterRef("room")).values("last_change")
    Event.objects.filter(pk__in=event_ids).update(change=Subquery(latest))
    for room_id in room_ids:
        live.announce(room_id)
