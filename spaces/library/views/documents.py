from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from artifactbridge.ui.inputs import id_in
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from artifactbridge.workspaces.paging import page_of
from spaces.library import files, heavy
from spaces.library.access import access_document, access_version, may_edit, may_manage
from spaces.library.actions import documents as actions
from spaces.library.actions.sharing import share
from spaces.library.content import split_front_matter
from spaces.library.models import Document, Format, Proposal, Version
from spaces.library.text.changes import Diff, readable
from spaces.library.views import forms
from spaces.library.views.sandbox import sandboxed


def diff_of(old: str, new: str) -> Diff | None:
    """None if the texts are too large to compare in time."""
    with suppress(heavy.TooSlow):
        return heavy.comparing(readable, old, new)
    return None


def reading(content: str, format: str) -> dict[str, Any]:
    """For library/text.html."""
    if format == Format.HTML:
        return {"is_html": True}
    fields, body = split_front_matter(content)
    return {"fields": [pair for pair in fields.items() if pair[0] != "title"], "body": body}


def _frame(member: Member, document: Document) -> dict[str, Any]:
    return {
        "document": document,
        "crumbs": forms.crumbs(member, document.folder_id),
        "may_edit": may_edit(member, document),
    }


@member_page
def show(request: HttpRequest, member: Member, document_id: UUID) -> HttpResponse:
    document = access_document(member, document_id)
    version = document.current
    waiting = document.proposals.filter(status=Proposal.Status.OPEN).defer("content")
    context = _frame(member, document) | {
        "version": version,
        "text": _untitled(reading(version.content, document.format), document.title),
        "proposals": waiting.select_related("author__user").order_by("-created_at")[:10],
    }
    if may_manage(member, document):
        context["sharing"] = forms.sharing_form(member, document)
        context["paths"] = forms.folder_paths(member)
    return render(request, "library/document.html", context)


def _untitled(text: dict[str, Any], title: str) -> dict[str, Any]:
    """The page shows the title, so an opening heading that repeats it is left out."""
    first, _, rest = text.get("body", "").lstrip().partition("\n")
    return text | {"body": rest} if first.strip() == f"# {title}" else text


@member_page
def history(request: HttpRequest, member: Member, document_id: UUID) -> HttpResponse:
    document = access_document(member, document_id)
    versions = document.versions.defer("content").select_related("author__user")
    context = _frame(member, document) | {"page": page_of(request, versions, "-number")}
    return render(request, "library/history.html", context)


@member_page
def version(request: HttpRequest, member: Member, document_id: UUID, number: int) -> HttpResponse:
    document = access_document(member, document_id)
    shown = access_version(document, number=number)
    context = _frame(member, document) | {"version": shown, "view": request.GET.get("view")}
    if context["view"] == "text":
        context["text"] = reading(shown.content, document.format)
    else:
        is_against_head = context["view"] == "since"
        before = document.versions.filter(number=number - 1).first()
        old, new = (shown, document.current) if is_against_head else (before, shown)
        context |= {
            "old": old,
            "new": new,
            "diff": diff_of(old.content if old else "", new.content),
        }
    return render(request, "library/version.html", context)


def _opened(member: Member, document_id: UUID, number: int | None) -> tuple[Document, Version]:
    document = access_document(member, document_id)
    return document, document.current if number is None else access_version(document, number=number)


@member_page
def download(
    request: HttpRequest, member: Member, document_id: UUID, number: int | None = None
) -> HttpResponse:
    document, shown = _opened(member, document_id, number)
    return files.download(shown, document.format)


@member_page
def preview(
    request: HttpRequest, member: Member, document_id: UUID, number: int | None = None
) -> HttpResponse:
    _, shown = _opened(member, document_id, number)
    return sandboxed(shown.title, shown.content)


@require_POST
@member_page
def restore(request: HttpRequest, member: Member, document_id: UUID, number: int) -> HttpResponse:
    actions.restore_version(member=member, document_id=document_id, number=number)
    messages.success(request, f"Version {number} restored.")
    return redirect(f"/documents/{document_id}")


@require_POST
@member_page
@transaction.atomic
def set_sharing(request: HttpRequest, member: Member, document_id: UUID) -> HttpResponse:
    locked = "only_owner_edits" in request.POST
    document = actions.set_editing(member=member, document_id=document_id, only_owner_edits=locked)
    share(member=member, thing=document, **forms.sharing_in(request.POST))
    messages.success(request, "Sharing saved.")
    return redirect(document)


@require_POST
@member_page
def move(request: HttpRequest, member: Member, document_id: UUID) -> HttpResponse:
    folder_id = id_in(request.POST, "folder_id")
    return redirect(
        actions.move_document(member=member, document_id=document_id, folder_id=folder_id)
    )


@require_POST
@member_page
def archive(
    request: HttpRequest, member: Member, document_id: UUID, archived: bool
) -> HttpResponse:
    return redirect(actions.set_archived(member=member, document_id=document_id, archived=archived))
