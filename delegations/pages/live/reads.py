"""What streams read from the database. Access is checked again for every delivery."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.sessions.models import Session
from django.utils import timezone

from artifactbridge.inbox.models import Item
from artifactbridge.workspaces.access import current_members
from artifactbridge.workspaces.audiences import members_of
from artifactbridge.workspaces.callers import user_of_session
from artifactbridge.workspaces.models import Member
from delegations.pages.room.feed import Feed
from rooms.models import Room

EVENTS_A_MESSAGE = 100
# Further behind than this, loading the page again is quicker than catching up.
MAX_CHANGES_BEHIND = 2000


@dataclass(frozen=True)
class Reader:
    """A browser's session, and its person's memberships when the stream opened."""

    session_key: str
    password_hash: str
    members: dict[UUID, Member]  # by workspace


@dataclass(frozen=True)
class Delivery:
    message: bytes
    cursor: int | None  # None once the reader no longer follows the Room
    more: bool = False


def message(type: str, **fields: Any) -> bytes:
    return f"data: {json.dumps({'type': type, **fields}, default=str)}\n\n".encode()


def sign_in(session_key: str) -> Reader | None:
    user = user_of_session(session_key)
    if user is None:
        return None
    members = {member.workspace_id: member for member in current_members().filter(user=user.pk)}
    return Reader(session_key, user.password, members)


def _allowed(readers: Collection[Reader], members: Any) -> list[set[UUID]]:
    """For each reader: their ids among `members`, or none if their session has ended."""
    keys = {reader.session_key for reader in readers}
    sessions = Session.objects.filter(pk__in=keys, expire_date__gt=timezone.now())
    alive = set(sessions.values_list("pk", flat=True))
    ids = {member.pk for reader in readers for member in reader.members.values()}
    passwords = dict(members.filter(pk__in=ids).values_list("pk", "user__password"))
    return [
        {m.pk for m in reader.members.values() if passwords.get(m.pk) == reader.password_hash}
        if reader.session_key in alive
        else set()
        for reader in readers
    ]


def still_valid(readers: Collection[Reader]) -> list[bool]:
    allowed = _allowed(readers, current_members())
    return [len(ids) == len(reader.members) for reader, ids in zip(readers, allowed, strict=True)]


def deliveries(room_id: UUID, followers: list[tuple[Reader, int]]) -> list[Delivery | None]:
    """For each reader and cursor, what is past that cursor."""
    gone = Delivery(message("gone", room=room_id), None)
    stale = Delivery(message("stale", room=room_id), None)
    room = Room.objects.select_related("audience").filter(pk=room_id).first()
    if room is None:
        return [gone] * len(followers)
    allowed = _allowed([reader for reader, _ in followers], members_of(room.audience))
    result: list[Delivery | None] = [None] * len(followers)
    behind: dict[int, dict[int, Member]] = defaultdict(dict)
    for index, (reader, cursor) in enumerate(followers):
        if not allowed[index]:
            result[index] = gone
        elif not 0 <= room.last_change - cursor <= MAX_CHANGES_BEHIND:
            result[index] = stale
        elif cursor < room.last_change:
            behind[cursor][index] = reader.members[room.workspace_id]
    for cursor, members in behind.items():
        by_member = _changes_past(room, cursor, members.values())
        for index, member in members.items():
            result[index] = by_member[member.pk]
    return result


def _changes_past(room: Room, since: int, members: Collection[Member]) -> dict[UUID, Delivery]:
    changed = room.events.filter(change__gt=since, change__lte=room.last_change)
    events = list(changed.order_by("change")[:EVENTS_A_MESSAGE])
    cursor = room.last_change
    if len(events) == EVENTS_A_MESSAGE:
        # Several cards can share one change, and the cursor cannot stop among them.
        cursor = events[-1].change
        events += changed.filter(change=cursor).exclude(pk__in=[event.pk for event in events])
    feed = Feed(events)
    facts = {"room": room.pk, "title": room.title, "closed": room.is_closed}
    by_member = {}
    for alike in feed.classes_of(members):
        parts = feed.render(alike[0], with_panel=True)
        text = message("room", since=since, cursor=cursor, parts=parts, **facts)
        delivery = Delivery(text, cursor, more=cursor < room.last_change)
        by_member.update({member.pk: delivery for member in alike})
    return by_member


def last_changes(room_ids: Collection[UUID]) -> dict[UUID, int]:
    return dict(Room.objects.filter(pk__in=room_ids).values_list("pk", "last_change"))


class News:
    """What the rail shows: Rooms with new events, and Inboxes that changed."""

    def __init__(self) -> None:
        self._told: set[object] = set()

    def since(self, when: datetime, readers: list[Reader]) -> list[bytes]:
        """For each reader, what they have not been told. Calls overlap in time, to miss nothing."""
        workspaces = {workspace for reader in readers for workspace in reader.members}
        active = Room.objects.filter(workspace__in=workspaces, last_activity_at__gt=when)
        rooms = {(room.pk, room.last_seq): room for room in active.select_related("audience")}
        recent = Item.objects.filter(resolved_at__gt=when).values_list("member", "resolved_at")
        opened = Item.objects.filter(
            member__workspace__in=workspaces, resolved_at=None, created_at__gt=when
        )
        items = {*recent, *opened.values_list("member", "created_at")}
        told, self._told = self._told, {*rooms, *items}
        fresh = [room for key, room in rooms.items() if key not in told]
        inboxes = {item[0] for item in items if item not in told}
        if not fresh and not inboxes:
            return [b""] * len(readers)

        news: dict[UUID, list[bytes]] = defaultdict(list)  # by workspace or by member
        for member_id in inboxes:
            news[member_id].append(message("inbox", member=member_id))
        for room in fresh:
            text = _activity(room)
            listed = members_of(room.audience).values_list("pk", flat=True)
            for key in [room.workspace_id] if room.audience.everyone else listed:
                news[key].append(text)
        return [
            b"".join(
                text
                for member in reader.members.values()
                if member.pk in allowed
                for text in (*news.get(member.workspace_id, ()), *news.get(member.pk, ()))
            )
            for reader, allowed in zip(readers, _allowed(readers, current_members()), strict=True)
        ]


def _activity(room: Room) -> bytes:
    return message(
        "activity",
        workspace=room.workspace_id,
        room=room.pk,
        seq=room.last_seq,
        title=room.title,
        closed=room.is_closed,
        private=not room.audience.everyone,
    )
