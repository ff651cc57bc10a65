from collections.abc import Iterable
from uuid import UUID

from django.db import transaction

from artifactbridge.core.errors import Conflict, Invalid
from artifactbridge.core.text import checked_line
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.access import lock_workspace
from artifactbridge.workspaces.models import Member
from spaces.library.access import access_folder, require_manager
from spaces.library.actions.sharing import new_audience
from spaces.library.models import Folder

MAX_DEPTH = 8


@transaction.atomic
def create_folder(
    *,
    owner: Member,
    name: str,
    parent_id: UUID | None = None,
    visibility: str | None = None,
    member_ids: Iterable[UUID] = (),
) -> tuple[Folder, bool]:
    """The folder, and whether it is new: one of that name that the member can open is reused."""
    lock_workspace(owner)
    name = _checked_name(name)
    parent = access_folder(owner, parent_id) if parent_id else None
    if twin := _namesake(owner, name, parent_id):
        return twin, False
    _require_depth_for(parent, levels=1)
    folder = Folder.objects.create(
        workspace_id=owner.workspace_id,
        owner=owner,
        audience=new_audience(owner, visibility, member_ids, parent),
        name=name,
        parent=parent,
    )
    return folder, True


@transaction.atomic
def rename_folder(*, member: Member, folder_id: UUID, name: str) -> Folder:
    folder = _managed(member, folder_id)
    folder.name = _checked_name(name)
    return _saved(member, folder)


@transaction.atomic
def move_folder(*, member: Member, folder_id: UUID, parent_id: UUID | None) -> Folder:
    folder = _managed(member, folder_id)
    parent = access_folder(member, parent_id) if parent_id else None
    if folder in lineage(parent):
        raise Invalid("A folder cannot be moved into itself.")
    levels, level = 0, [folder.pk]
    while level:
        levels += 1
        level = list(Folder.objects.filter(parent__in=level).values_list("pk", flat=True))
    _require_depth_for(parent, levels=levels)
    folder.parent = parent
    return _saved(member, folder)


@transaction.atomic
def delete_folder(*, member: Member, folder_id: UUID) -> None:
    """What it holds moves up one level."""
    folder = _managed(member, folder_id)
    folder.documents.update(folder=folder.parent_id)
    folder.children.update(parent=folder.parent_id)
    audit.record(member, "folder.deleted", id=folder.pk)
    folder.delete()


def lineage(folder: Folder | None) -> list[Folder]:
    """The folder and those above it, outermost first, whoever can open them."""
    return [*lineage(folder.parent), folder] if folder else []


def _managed(member: Member, folder_id: UUID) -> Folder:
    lock_workspace(member)
    folder = access_folder(member, folder_id, lock=True)
    require_manager(member, folder)
    return folder


def _saved(member: Member, folder: Folder) -> Folder:
    if _namesake(member, folder.name, folder.parent_id) not in (None, folder):
        raise Conflict("A folder of that name is already there.", code="folder_name_conflict")
    folder.save(update_fields=["name", "parent"])
    return folder


def _namesake(member: Member, name: str, parent_id: UUID | None) -> Folder | None:
    """Only among those that the member can open: a refusal would reveal a hidden one's name."""
    siblings = Folder.objects.visible_to(member).filter(parent=parent_id).order_by("created_at")
    for pk, taken in siblings.values_list("pk", "name"):
        if taken.casefold() == name.casefold():
            return siblings.get(pk=pk)
    return None


def _checked_name(name: str) -> str:
    return checked_line(name, "The folder's name", limit=100)


def _require_depth_for(parent: Folder | None, *, levels: int) -> None:
    if len(lineage(parent)) + levels > MAX_DEPTH:
        raise Invalid(f"Folders nest at most {MAX_DEPTH} deep.")
