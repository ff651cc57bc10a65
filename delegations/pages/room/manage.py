"""Listing and creating Rooms, and a Room's settings."""

from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from artifactbridge.ui.inputs import containing, id_in, ids_in, query_in
from artifactbridge.workspaces.members import colleagues_by_name
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from artifactbridge.workspaces.paging import page_of
from rooms import actions
from rooms.access import access_room, may_manage, rooms_with_read_marks
from spaces.catalog.models import Space


@member_page
def room_list(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        private = request.POST.get("visibility") == "private"
        return redirect(
            actions.create_room(
                member=member,
                title=request.POST.get("title", ""),
                private=private,
                member_ids=ids_in(request.POST, "member_ids") if private else [],
            )
        )
    query, closed = query_in(request.GET), request.GET.get("show") == "closed"
    rooms = rooms_with_read_marks(member).select_related("owner__user")
    rooms = rooms.filter(containing("title", query), closed_at__isnull=not closed)
    context = {
        "page": page_of(request, rooms, "-last_activity_at"),
        "query": query,
        "closed": closed,
        "creating": "new" in request.GET,
        "others": _others(member),
    }
    return render(request, "pages/rooms.html", context)


def _others(member: Member) -> QuerySet[Member]:
    return colleagues_by_name(member).exclude(pk=member.pk)


@member_page
def settings(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    room = access_room(member, room_id)
    spaces = Space.objects.visible_to(member).only("name").order_by("name")
    context = {
        "room": room,
        "url": room.get_absolute_url(),
        "is_owner": member.pk == room.owner_id,
        "may_manage": may_manage(member, room),
        "others": _others(member),
        "invited": set(room.audience.grants.values_list("member", flat=True)),
        "spaces": spaces,
        "space": room.space_id and spaces.filter(pk=room.space_id).first(),
    }
    return render(request, "pages/room/settings.html", context)


def _saved(request: HttpRequest, room_id: UUID, text: str) -> HttpResponse:
    messages.success(request, text)
    return redirect(f"/rooms/{room_id}/settings")


@require_POST
@member_page
def rename(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    actions.rename_room(member=member, room_id=room_id, title=request.POST.get("title", ""))
    return _saved(request, room_id, "Room renamed.")


@require_POST
@member_page
@transaction.atomic
def share(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    form = request.POST
    actions.share_room(
        member=member,
        room_id=room_id,
        private=form.get("visibility") != "workspace",
        member_ids=ids_in(form, "member_ids"),
    )
    actions.allow_delegation(member=member, room_id=room_id, allowed="members_may_delegate" in form)
    return _saved(request, room_id, "Access saved.")


@require_POST
@member_page
def set_space(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    # A form that still shows "A Space you can't open" sends no choice.
    if "space_id" in request.POST:
        space_id = id_in(request.POST, "space_id")
        actions.set_room_space(member=member, room_id=room_id, space_id=space_id)
    return _saved(request, room_id, "Space saved.")


@require_POST
@member_page
def leave(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    actions.leave_room(member=member, room_id=room_id)
    messages.success(request, "You left the Room.")
    return redirect("/rooms")


@require_POST
@member_page
def close(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    return redirect(actions.close_room(member=member, room_id=room_id))


@require_POST
@member_page
def reopen(request: HttpRequest, member: Member, room_id: UUID) -> HttpResponse:
    return redirect(actions.reopen_room(member=member, room_id=room_id))
