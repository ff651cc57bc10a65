from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from artifactbridge.core.errors import Invalid
from artifactbridge.ui.inputs import id_in
from artifactbridge.workspaces.models import Member
from artifactbridge.workspaces.pages import member_page
from artifactbridge.workspaces.paging import page_of
from spaces.library.access import access_folder, may_manage
from spaces.library.actions import folders
from spaces.library.actions.documents import create_document
from spaces.library.actions.sharing import share
from spaces.library.files import read_upload
from spaces.library.models import Document, Folder
from spaces.library.search import search, titled
from spaces.library.views import forms

MAX_FILES = 50
MAX_RESULTS = 50


@member_page
def library(
    request: HttpRequest, member: Member, folder_id: UUID | None = None, archived: bool = False
) -> HttpResponse:
    folder = access_folder(member, folder_id) if folder_id else None
    query = request.GET.get("q", "").strip()
    documents = Document.objects.visible_to(member).filter(archived_at__isnull=not archived)
    documents = documents.select_related("audience", "owner__user")
    context: dict[str, Any] = {"folder": folder, "query": query, "archived": archived}
    if folder:
        context |= {"crumbs": forms.crumbs(member, folder.parent_id)}
        if may_manage(member, folder):
            context |= {
                "sharing": forms.sharing_form(member, folder),
                "paths": forms.folder_paths(member),
            }
    if query:
        context["hits"] = search(documents, query, MAX_RESULTS)
        if not context["hits"]:
            context["page"] = page_of(request, titled(documents, query), "-updated_at")
    else:
        listed = documents.filter(folder=folder) if folder else documents
        context["page"] = page_of(request, listed, "-updated_at")
        if not archived and "cursor" not in request.GET:
            context["folders"] = _subfolders(member, folder)
    return render(request, "library/library.html", context)


def _subfolders(member: Member, folder: Folder | None) -> list[Folder]:
    """One whose parent is hidden from the member shows at the top."""
    visible = Folder.objects.visible_to(member)
    if folder:
        rows = visible.filter(parent=folder)
    else:
        rows = visible.exclude(Exists(visible.filter(pk=OuterRef("parent"))))
    return list(rows.select_related("audience").order_by(Lower("name")))


@require_POST
@member_page
def upload(request: HttpRequest, member: Member) -> HttpResponse:
    """Every file is checked before any is saved."""
    files = request.FILES.getlist("files")
    if not 1 <= len(files) <= MAX_FILES:
        raise Invalid(f"Choose from 1 to {MAX_FILES} files.")
    folder_id = id_in(request.POST, "folder_id")
    uploads = [read_upload(file.name or "", file.read()) for file in files]
    made = [create_document(owner=member, folder_id=folder_id, **u._asdict()) for u in uploads]
    if len(made) == 1:
        return redirect(made[0])
    messages.success(request, f"Uploaded {len(made)} documents.")
    return redirect(made[0].folder or "/library")


@require_POST
@member_page
def new_folder(request: HttpRequest, member: Member) -> HttpResponse:
    folder, is_new = folders.create_folder(
        owner=member,
        name=request.POST.get("name", ""),
        parent_id=id_in(request.POST, "parent_id"),
        **forms.sharing_in(request.POST),
    )
    if not is_new:
        messages.info(request, "That folder already exists.")
    return redirect(folder)


@require_POST
@member_page
@transaction.atomic
def change_folder(request: HttpRequest, member: Member, folder_id: UUID) -> HttpResponse:
    name = request.POST.get("name", "")
    folder = folders.rename_folder(member=member, folder_id=folder_id, name=name)
    parent_id = id_in(request.POST, "folder_id")
    if parent_id != folder.parent_id:
        folders.move_folder(member=member, folder_id=folder_id, parent_id=parent_id)
    return redirect(folder)


@require_POST
@member_page
def share_folder(request: HttpRequest, member: Member, folder_id: UUID) -> HttpResponse:
    folder = access_folder(member, folder_id)
    share(member=member, thing=folder, **forms.sharing_in(request.POST))
    messages.success(request, "Sharing saved.")
    return redirect(folder)


@require_POST
@member_page
def delete_folder(request: HttpRequest, member: Member, folder_id: UUID) -> HttpResponse:
    folders.delete_folder(member=member, folder_id=folder_id)
    messages.success(request, "Folder deleted. Its documents were kept.")
    return redirect("/library")
