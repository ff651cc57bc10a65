from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from artifactbridge.ui.inputs import id_in
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from artifactbridge.workspaces.paging import page_of
from spaces.library import files, heavy
from spaces.library.access import access_proposal, may_edit, require_editor
from spaces.library.actions import proposals as actions
from spaces.library.actions.versions import MergeConflict, merged_onto
from spaces.library.models import Proposal, Version
from spaces.library.text.merge import Merged
from spaces.library.views.documents import diff_of, reading
from spaces.library.views.editor import editor, typed
from spaces.library.views.sandbox import sandboxed


@member_page
def listing(request: HttpRequest, member: Member) -> HttpResponse:
    status = request.GET.get("status")
    status = status if status in Proposal.Status.values else Proposal.Status.OPEN
    proposals = Proposal.objects.visible_to(member).filter(status=status).defer("content")
    page = page_of(request, proposals.select_related("document", "author__user"))
    context = {"page": page, "status": status, "statuses": Proposal.Status.choices}
    return render(request, "library/proposals.html", context)


@member_page
def review(request: HttpRequest, member: Member, proposal_id: UUID) -> HttpResponse:
    proposal = access_proposal(member, proposal_id)
    document = proposal.document
    context: dict[str, Any] = {
        "proposal": proposal,
        "document": document,
        "may_decide": proposal.is_open and may_edit(member, document),
        "may_withdraw": proposal.is_open and actions.may_withdraw(member, proposal),
        "is_stale": proposal.is_open and proposal.base_id != document.head_id,
    }
    if context["is_stale"]:
        with suppress(heavy.TooSlow):
            context["merged"] = merged_onto(document.current, proposal.base, proposal.content)
    if request.GET.get("view") == "text":
        context["text"] = reading(proposal.content, document.format)
    else:
        context["diff"] = diff_of(proposal.base.content, proposal.content)
    return render(request, "library/proposal.html", context)


@member_page
def preview(request: HttpRequest, member: Member, proposal_id: UUID) -> HttpResponse:
    proposal = access_proposal(member, proposal_id)
    return sandboxed(proposal.document.title, proposal.content)


@member_page
def download(request: HttpRequest, member: Member, proposal_id: UUID) -> HttpResponse:
    proposal = access_proposal(member, proposal_id)
    text = Version(title=f"{proposal.document.title} (proposed)", content=proposal.content)
    return files.download(text, proposal.document.format)


@require_POST
@member_page
def accept(request: HttpRequest, member: Member, proposal_id: UUID) -> HttpResponse:
    try:
        return _accepted(request, actions.accept_proposal(member=member, proposal_id=proposal_id))
    except MergeConflict as conflict:
        messages.error(request, conflict.message)
        return redirect(f"/proposals/{proposal_id}")


@member_page
def settle(request: HttpRequest, member: Member, proposal_id: UUID) -> HttpResponse:
    """The reviewer edits the merged text, then accepts that."""
    proposal = access_proposal(member, proposal_id)
    document = proposal.document
    require_editor(member, document)

    def editing(merged: Merged, head: Version, status: int) -> HttpResponse:
        return editor(
            request,
            status=status,
            mode="settle",
            document=document,
            format=document.format,
            back=proposal.get_absolute_url(),
            content=merged.text,
            conflicts=len(merged.conflicts),
            base=head,
        )

    if request.method != "POST":
        head = document.current
        return editing(merged_onto(head, proposal.base, proposal.content), head, 200)
    try:
        accepted = actions.accept_proposal(
            member=member,
            proposal_id=proposal_id,
            head_version_id=id_in(request.POST, "base_version_id"),
            content=typed(request, document),
        )
    except MergeConflict as conflict:
        return editing(conflict.merged, conflict.head, 409)
    return _accepted(request, accepted)


def _accepted(request: HttpRequest, proposal: Proposal) -> HttpResponse:
    messages.success(request, "Proposal accepted.")
    return redirect(proposal.document)


@require_POST
@member_page
def reject(request: HttpRequest, member: Member, proposal_id: UUID) -> HttpResponse:
    reason = request.POST.get("reason", "")
    return redirect(actions.reject_proposal(member=member, proposal_id=proposal_id, reason=reason))


@require_POST
@member_page
def withdraw(request: HttpRequest, member: Member, proposal_id: UUID) -> HttpResponse:
    return redirect(actions.withdraw_proposal(member=member, proposal_id=proposal_id))
