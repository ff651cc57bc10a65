from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.db.models import F
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from artifactbridge.core.text import checked_line
from artifactbridge.ui.inputs import containing
from artifactbridge.workspaces import invitations, members, passwords
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import admin_page, member_page
from artifactbridge.workspaces.paging import page_of


@admin_page
def people(request: HttpRequest, admin: Member) -> HttpResponse:
    if request.method != "POST":
        return _show(request, admin)
    invitation, link = invitations.invite(
        actor=admin, email=request.POST.get("email", ""), is_admin=_asks_for_admin(request)
    )
    return _show(request, admin, invited=invitation.email, link=link)


@require_POST
@admin_page
def reset_link(request: HttpRequest, admin: Member, member_id: UUID) -> HttpResponse:
    member, link = passwords.reset_link_from_admin(actor=admin, member_id=member_id)
    return _show(request, admin, resetting=member.user.email, link=link)


@require_POST
@admin_page
def change_role(request: HttpRequest, admin: Member, member_id: UUID) -> HttpResponse:
    member = members.change_role(
        actor=admin, member_id=member_id, is_admin=_asks_for_admin(request)
    )
    messages.success(request, f"{member.name} is {'an admin' if member.is_admin else 'a member'}.")
    stepped_down = member == admin and not member.is_admin
    return redirect("settings-profile" if stepped_down else "settings-members")


@require_POST
@member_page
def remove(request: HttpRequest, actor: Member, member_id: UUID) -> HttpResponse:
    member = members.remove_member(actor=actor, member_id=member_id)
    if member == actor:
        return redirect("/")
    messages.success(request, f"{member.name} was removed.")
    return redirect("settings-members")


@require_POST
@admin_page
def revoke_invitation(request: HttpRequest, admin: Member, invitation_id: UUID) -> HttpResponse:
    invitations.revoke(actor=admin, invitation_id=invitation_id)
    messages.success(request, "The invitation is revoked.")
    return redirect("settings-members")


def _asks_for_admin(request: HttpRequest) -> bool:
    return request.POST.get("role") == "admin"


def _show(request: HttpRequest, admin: Member, **issued: Any) -> HttpResponse:
    query = checked_line(request.GET.get("q", ""), "The search", limit=254, required=False)
    matches = members.colleagues(admin).filter(
        containing("user__name", query) | containing("user__email", query)
    )
    context = {
        "page": page_of(request, matches.annotate(sort_name=Lower(F("user__name"))), "sort_name"),
        "query": query,
        "invitations": invitations.pending(admin).order_by("-created_at"),
        "has_mail": settings.EMAIL_IS_CONFIGURED,
    }
    return render(request, "workspaces/members.html", context | issued)
