"""The Room page and its history."""

from uuid import UUID

from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from artifactbridge.inbox import actions as inbox
from artifactbridge.inbox.models import Item, Kind
from artifactbridge.ui.inputs import number_in
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from delegations.lifecycle.states import State
from delegations.pages.room.feed import Feed
from delegations.pages.task.cards import open_tasks, panel_of, roles_of
from rooms import actions
from rooms.access import access_room, may_manage, rooms_with_read_marks
from rooms.models import Event, Room

WINDOW = 50
# How much of what came before shows above a linked or first unread message.
LEAD = 10
READ_IS_ENOUGH = [Kind.MENTION, Kind.RESULT, Kind.FAILURE]


def _between(member: Member, room: Room, after: int, last: int) -> list[str]:
    """`seq` has no gaps, so a window of history is a range of it."""
    events = room.events.filter(seq__gt=after, seq__lte=last).order_by("seq")
    return Feed(list(events)).render(member)


@require_safe
@never_cache
@member_page
def show(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    room = found(rooms_with_read_marks(member), "Room", pk=room_id)
    read_seq: int = vars(room)["read_seq"]
    at_end = request.GET.get("at") == "end"
    linked = None if at_end else number_in(request.GET, "at")
    focus = room.last_seq if at_end else linked or read_seq or room.last_seq
    last = min(room.last_seq, max(0, focus - LEAD) + WINDOW)
    after = max(0, last - WINDOW)
    context = {
        "room": room,
        "url": room.get_absolute_url(),
        "parts": _between(member, room, after, last),
        "has_older": after > 0,
        "has_newer": last < room.last_seq,
        "at": "end" if at_end else linked or "",
        "read_seq": read_seq,
        "roles": roles_of(member, room),
        "is_owner": member.pk == room.owner_id,
        "may_manage": may_manage(member, room),
        "panel": panel_of(room),
    }
    return render(request, "pages/room/page.html", context)


@require_safe
@member_page
def history(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    room = access_room(member, room_id)
    if before := number_in(request.GET, "before"):
        after, last = max(0, before - 1 - WINDOW), before - 1
        more = after > 0
    else:
        after = number_in(request.GET, "after") or 0
        last = after + WINDOW
        more = last < room.last_seq
    return JsonResponse({"parts": _between(member, room, after, last), "more": more})


@require_POST
@member_page
def mark_read(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    seq = number_in(request.POST, "seq") or 0
    actions.mark_read(member=member, room_id=room_id, seq=seq)
    # A question or a lost task needs more than being read, so those stay in the Inbox.
    read = Event.objects.filter(pk=OuterRef("source_id"), room=room_id, seq__lte=seq)
    items = Item.objects.filter(
        Exists(read), member=member, resolved_at=None, kind__in=READ_IS_ENOUGH
    )
    for subject, kind in set(items.values_list("subject", "kind")):
        inbox.resolve(subject, kind, member)
    return HttpResponse(status=204)


@require_safe
@member_page
def queue(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    """The queued tasks again. Their place and reason change with other Rooms' tasks."""
    tasks = open_tasks(access_room(member, room_id))
    cards = [task.card for task in tasks if task.state == State.QUEUED]
    return JsonResponse({"parts": Feed(cards).render(member, with_panel=True)})
