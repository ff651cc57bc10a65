"""The home page, and what the frame of every page fetches."""

from collections.abc import Callable
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from artifactbridge.core.errors import NotFound
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import View, member_page
from rooms.models import Room


def own_page(page: Callable[[HttpRequest, Member], HttpResponse]) -> View:
    """For an address that names the member: a tab keeps its workspace when another switches."""

    @member_page
    def view(request: HttpRequest, member: Member, member_id: UUID) -> HttpResponse:
        if member.pk != member_id:
            raise NotFound("You are no longer in this workspace.")
        return page(request, member)

    return view


@member_page
def home(request: HttpRequest, member: Member) -> HttpResponse:
    rooms = Room.objects.visible_to(member).filter(closed_at=None)
    return redirect(rooms.order_by("-last_activity_at").first() or "/rooms")


@own_page
def rail(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "pages/rail_update.html", {"rail_path": request.GET.get("path")})
