from uuid import UUID

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from artifactbridge.core.errors import Invalid
from artifactbridge.inbox import actions
from artifactbridge.inbox.access import visible_items
from artifactbridge.inbox.models import Kind
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from artifactbridge.workspaces.paging import page_of

LOOKS: dict[str, tuple[str, str]] = {
    Kind.QUESTION: ("message-circle", "accent"),
    Kind.PROPOSAL: ("git-pull-request", "blue"),
    Kind.RESULT: ("circle-check", "green"),
    Kind.FAILURE: ("circle-x", "red"),
    Kind.LOST: ("unplug", "red"),
    Kind.MENTION: ("at-sign", "amber"),
}


@member_page
def inbox(request: HttpRequest, member: Member) -> HttpResponse:
    shows_done = "done" in request.GET
    page = page_of(request, visible_items(member).filter(resolved_at__isnull=not shows_done))
    context = {
        "page": page,
        "items": [(item, *LOOKS[item.kind]) for item in page.rows],
        "shows_done": shows_done,
    }
    return render(request, "inbox/inbox.html", context)


@member_page
def open_item(request: HttpRequest, member: Member, item_id: UUID) -> HttpResponse:
    return redirect(actions.open_item(member=member, item_id=item_id).url)


@require_POST
@member_page
def dismiss(request: HttpRequest, member: Member, item_id: UUID) -> HttpResponse:
    actions.dismiss(member=member, item_id=item_id)
    return _changed(request)


@require_POST
@member_page
def dismiss_all(request: HttpRequest, member: Member) -> HttpResponse:
    try:
        until = forms.DateTimeField().clean(request.POST.get("until"))
    except ValidationError:
        raise Invalid("Reload the Inbox and try again.") from None
    actions.dismiss_all(member=member, until=until)
    return _changed(request)


def _changed(request: HttpRequest) -> HttpResponse:
    """The page's script refreshes the list in place, which keeps the reader's position."""
    if "HX-Request" in request.headers:
        return HttpResponse(status=204, headers={"HX-Trigger": "inbox-changed"})
    return redirect("inbox")
