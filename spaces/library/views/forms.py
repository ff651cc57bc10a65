"""What the library's and the catalog's forms share."""

from typing import Any
from uuid import UUID

from django.http import QueryDict

from artifactbridge.ui.inputs import ids_in
from artifactbridge.workspaces.members import colleagues_by_name
from artifactbridge.workspaces.models import Member
from spaces.library.models import Folder, Owned


def sharing_in(data: QueryDict) -> dict[str, Any]:
    return {"visibility": data.get("visibility"), "member_ids": ids_in(data, "member_ids")}


def sharing_form(member: Member, thing: Owned) -> dict[str, Any]:
    """For library/share.html."""
    return {
        "members": colleagues_by_name(member).exclude(pk=thing.owner_id),
        "chosen": set(thing.audience.grants.values_list("member", flat=True)),
        "everyone": thing.audience.everyone,
    }


def folder_paths(member: Member) -> list[tuple[UUID, str]]:
    """Each folder that the member can open, named with those above it that they can open."""
    rows = Folder.objects.visible_to(member).values_list("pk", "parent", "name")
    folders = {pk: (parent, name) for pk, parent, name in rows}

    def path(pk: UUID) -> str:
        parent, name = folders[pk]
        return f"{path(parent)} / {name}" if parent and parent in folders else name

    return sorted(((pk, path(pk)) for pk in folders), key=lambda pair: pair[1].casefold())


def crumbs(member: Member, folder_id: UUID | None) -> list[Folder]:
    """The folder and those above it, as far as the member can open them."""
    folder = folder_id and Folder.objects.visible_to(member).filter(pk=folder_id).first()
    return [*crumbs(member, folder.parent_id), folder] if folder else []
