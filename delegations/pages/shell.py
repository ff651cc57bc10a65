"""The home page, and what the frame of every page fetches."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from rooms.models import Room


@member_page
def home(request: HttpRequest, member: Member) -> HttpResponse:
    rooms = Room.objects.visible_to(member).filter(closed_at=None)
    return redirect(rooms.order_by("-last_activity_at").first() or "/rooms")


@member_page
def rail(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "pages/rail_update.html", {"rail_path": request.GET.get("path")})
