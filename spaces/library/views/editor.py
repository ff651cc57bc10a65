from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from artifactbridge.core.errors import Invalid
from artifactbridge.ui.inputs import id_in
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from spaces.library.access import access_document, access_folder, may_edit, require_changeable
from spaces.library.actions.documents import create_document, edit_document
from spaces.library.actions.proposals import propose_change
from spaces.library.actions.versions import MergeConflict
from spaces.library.content import checked_content
from spaces.library.models import Document, Format
from spaces.library.text.merge import has_markers
from spaces.library.views.documents import reading
from spaces.library.views.sandbox import sandboxed


def typed(request: HttpRequest, document: Document | None = None) -> str:
    """The editor's text. Browsers choose their own line ends, so HTML gets its own back."""
    content = request.POST.get("content", "").replace("\r\n", "\n")
    if "settling" in request.POST and has_markers(content):
        raise Invalid("Settle each conflict first: remove the <<<<<<<, ======= and >>>>>>> lines.")
    if document and document.format == Format.HTML and "\r\n" in document.current.content:
        return content.replace("\n", "\r\n")
    return content


def editor(request: HttpRequest, *, status: int = 200, **context: Any) -> HttpResponse:
    return render(request, "library/editor.html", context, status=status)


@member_page
def new(request: HttpRequest, member: Member) -> HttpResponse:
    folder_id = id_in(request.GET, "folder_id")
    folder = access_folder(member, folder_id) if folder_id else None
    format = Format.HTML if request.GET.get("format") == Format.HTML else Format.MARKDOWN
    if request.method != "POST":
        back = folder.get_absolute_url() if folder else "/library"
        return editor(request, mode="new", format=format, folder=folder, back=back)
    return redirect(
        create_document(
            owner=member,
            title=request.POST.get("title", ""),
            content=typed(request),
            format=format,
            folder_id=folder_id,
            visibility=request.POST.get("visibility") or None,
        )
    )


@member_page
def edit(request: HttpRequest, member: Member, document_id: UUID) -> HttpResponse:
    """Saves for those who may edit; for other readers it makes a proposal."""
    document = access_document(member, document_id)
    require_changeable(document)
    proposes = "propose" in request.GET or not may_edit(member, document)
    page = {
        "mode": "propose" if proposes else "edit",
        "document": document,
        "format": document.format,
        "back": document.get_absolute_url(),
    }
    if request.method != "POST":
        head = document.current
        return editor(
            request, status=200, **page, title=head.title, content=head.content, base=head
        )
    change: dict[str, Any] = {
        "member": member,
        "document_id": document_id,
        "base_version_id": id_in(request.POST, "base_version_id"),
        "content": typed(request, document),
        "summary": request.POST.get("summary", ""),
    }
    if proposes:
        return redirect(propose_change(**change))
    title = request.POST.get("title")
    try:
        version = edit_document(**change, title=title)
    except MergeConflict as conflict:
        base = document.versions.defer("content").get(pk=change["base_version_id"])
        return editor(
            request,
            status=409,
            **page,
            title=conflict.head.title if title == base.title else title,
            summary=change["summary"],
            content=conflict.merged.text,
            conflicts=len(conflict.merged.conflicts),
            base=conflict.head,
        )
    is_merged = change["base_version_id"] != document.head_id
    messages.success(
        request, f"Saved version {version.number}{', merged with newer changes' * is_merged}."
    )
    return redirect(document)


@require_POST
@member_page
def preview_draft(request: HttpRequest, member: Member) -> HttpResponse:
    content = request.POST.get("content", "")
    if request.POST.get("format") == Format.HTML:
        return sandboxed("Preview", content)
    text = reading(checked_content(content, Format.MARKDOWN), Format.MARKDOWN)
    return render(request, "library/text.html", {"text": text})
