from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from artifactbridge.core.errors import NotFound
from artifactbridge.workspaces import members
from artifactbridge.workspaces.access import current_members
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import admin_page, member_page, switch_to


@admin_page
def workspace(request: HttpRequest, admin: Member) -> HttpResponse:
    if request.method != "POST":
        return render(request, "workspaces/workspace.html")
    members.change_workspace(
        actor=admin,
        name=request.POST.get("name", ""),
        spaces_enabled="spaces_enabled" in request.POST,
    )
    messages.success(request, "The workspace is saved.")
    return redirect("settings-workspace")


@admin_page
def new_workspace(request: HttpRequest, admin: Member) -> HttpResponse:
    if request.method != "POST":
        return render(request, "workspaces/new_workspace.html")
    switch_to(request, members.start_workspace(actor=admin, name=request.POST.get("name", "")))
    return redirect("/")


@require_POST
@member_page
def switch_workspace(request: HttpRequest, member: Member) -> HttpResponse:
    for membership in current_members().filter(user=member.user_id):
        if str(membership.workspace_id) == request.POST.get("workspace_id"):
            switch_to(request, membership)
            return redirect("/")
    raise NotFound("This workspace does not exist, or you are not in it.")
