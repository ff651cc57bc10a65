from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from artifactbridge.core.text import checked_line
from artifactbridge.ui.inputs import containing, ids_in
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from artifactbridge.workspaces.paging import page_of
from spaces.catalog import actions
from spaces.catalog.access import access_space, references_of, require_spaces
from spaces.catalog.context import space_context
from spaces.catalog.graph import GraphTooLarge, graph_of
from spaces.catalog.models import Skill, Space
from spaces.catalog.skills import checked_slug
from spaces.library.access import may_manage
from spaces.library.actions.sharing import share
from spaces.library.models import Document, Folder
from spaces.library.search import MAX_QUERY, titled
from spaces.library.views import forms

CHOICES = 20
ICONS = {"documents": "file-text", "folders": "folder", "skills": "sparkles", "spaces": "layers"}


def _groups(rows: dict[str, QuerySet[Any]]) -> Iterator[dict[str, Any]]:
    """References by kind, each row with the form field and value that name it."""
    for kind, (field, _, key) in actions.KINDS.items():
        if items := [(row, getattr(row, key)) for row in rows[field]]:
            yield {"label": field.title(), "icon": ICONS[field], "kind": kind, "rows": items}


def _posted(request: HttpRequest) -> actions.References:
    return {
        kind: map(checked_slug, request.POST.getlist(kind))
        if key == "slug"
        else ids_in(request.POST, kind)
        for kind, (_, _, key) in actions.KINDS.items()
    }


@member_page
def listing(request: HttpRequest, member: Member) -> HttpResponse:
    require_spaces(member)
    if request.method == "POST":
        return redirect(
            actions.create_space(
                owner=member,
                name=request.POST.get("name", ""),
                description=request.POST.get("description", ""),
                **forms.sharing_in(request.POST),
            )
        )
    spaces = Space.objects.visible_to(member).select_related("audience")
    return render(request, "catalog/spaces.html", {"page": page_of(request, spaces, "-updated_at")})


@member_page
def show(request: HttpRequest, member: Member, space_id: UUID) -> HttpResponse:
    space = access_space(member, space_id)
    references = references_of(member, space)
    references["documents"] = references["documents"].select_related("audience").order_by("title")
    references["skills"] = references["skills"].select_related("document")
    context: dict[str, Any] = {"space": space, "groups": list(_groups(references))}
    try:
        context["read"] = space_context(graph_of(member, space_id), limit=CHOICES)
    except GraphTooLarge as refusal:
        context["too_large"] = refusal.message
    if may_manage(member, space):
        context["sharing"] = forms.sharing_form(member, space)
    return render(request, "catalog/space.html", context)


@member_page
def choices(request: HttpRequest, member: Member, space_id: UUID) -> HttpResponse:
    """What could be added, narrowed as the member types."""
    space = access_space(member, space_id)
    text = checked_line(request.GET.get("q", ""), "The filter", limit=MAX_QUERY, required=False)
    documents = Document.objects.visible_to(member).active().exclude(spaces=space)
    named: dict[str, QuerySet[Any]] = {
        "folders": Folder.objects.visible_to(member).exclude(spaces=space),
        "skills": Skill.objects.visible_to(member).exclude(spaces=space),
        "spaces": Space.objects.visible_to(member).exclude(included_by=space).exclude(pk=space_id),
    }
    rows = {
        field: found.filter(containing("name", text)).order_by("name")[:CHOICES]
        for field, found in named.items()
    } | {"documents": titled(documents, text).order_by("-updated_at")[:CHOICES]}
    return render(request, "catalog/choices.html", {"groups": list(_groups(rows))})


@require_POST
@member_page
def change(request: HttpRequest, member: Member, space_id: UUID) -> HttpResponse:
    revision = request.POST.get("revision", "")
    space = actions.update_space(
        member=member,
        space_id=space_id,
        expected_revision=int(revision[:12]) if revision.isdecimal() else None,
        name=request.POST.get("name"),
        description=request.POST.get("description"),
        add=_posted(request),
    )
    return redirect(space)


@require_POST
@member_page
def remove(request: HttpRequest, member: Member, space_id: UUID) -> HttpResponse:
    return redirect(actions.update_space(member=member, space_id=space_id, remove=_posted(request)))


@require_POST
@member_page
def set_sharing(request: HttpRequest, member: Member, space_id: UUID) -> HttpResponse:
    space = access_space(member, space_id)
    share(member=member, thing=space, **forms.sharing_in(request.POST))
    messages.success(request, "Sharing saved.")
    return redirect(space)


@require_POST
@member_page
def delete(request: HttpRequest, member: Member, space_id: UUID) -> HttpResponse:
    actions.delete_space(member=member, space_id=space_id)
    messages.success(request, "Space deleted. Its documents were kept.")
    return redirect("/spaces")
