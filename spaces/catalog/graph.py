"""What a Space reaches, as one member sees it now."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple, cast
from uuid import UUID

from django.db import connection
from django.db.models import F, Q, QuerySet
from django.db.models.expressions import RawSQL

from artifactbridge.core.compiled import Compiled, Param
from artifactbridge.core.errors import NotFound, Refusal
from artifactbridge.workspaces.models import Member
from spaces.catalog.models import Skill, Space
from spaces.library.models import Document, Folder

MAX_NODES = 5000
DocumentReference = Space.documents.through
FolderReference = Space.folders.through
SkillReference = Space.skills.through
SpaceReference = Space.spaces.through


class GraphTooLarge(Refusal):
    status = 422
    code = "space_graph_too_large"

    def __init__(self) -> None:
        super().__init__(f"This Space reaches more than {MAX_NODES:,} Spaces and folders.")
        self.budget = {"nodes": MAX_NODES}


class Node(NamedTuple):
    id: UUID
    name: str
    description: str
    revision: int


@dataclass(frozen=True)
class Graph:
    """A Space or folder that the member cannot open is not entered."""

    member: Member
    root: Node
    spaces: dict[UUID, Node]
    # Each folder that it reaches, with its parent.
    folders: dict[UUID, UUID | None]

    @property
    def reaches(self) -> Q:
        """The documents that it points to. This is not access: combine it with `visible_to`."""
        return pointed_to(self.spaces, self.folders)

    def documents(self) -> QuerySet[Document]:
        """Archived ones included."""
        return Document.objects.visible_to(self.member).filter(self.reaches)

    def skills(self) -> QuerySet[Skill]:
        """Disabled ones included."""
        listed = SkillReference.objects.filter(space__in=one_of(self.spaces))
        return Skill.objects.visible_to(self.member).filter(pk__in=listed.values("skill"))

    @cached_property
    def nearest_first(self) -> list[UUID]:
        references = SpaceReference.objects.filter(from_space__in=one_of(self.spaces))
        included = grouped(references.order_by("pk").values_list("from_space", "to_space"))
        order, seen = [self.root.id], {self.root.id}
        for space_id in order:
            fresh = [
                pk for pk in included.get(space_id, []) if pk in self.spaces and pk not in seen
            ]
            order += fresh
            seen.update(fresh)
        return order

    @cached_property
    def folder_suppliers(self) -> dict[UUID, set[UUID]]:
        """For each folder, the Spaces that list it or a folder above it."""
        references = FolderReference.objects.filter(space__in=one_of(self.spaces))
        listing = grouped(references.values_list("folder", "space"))

        def suppliers(folder_id: UUID | None) -> set[UUID]:
            if folder_id is None or folder_id not in self.folders:
                return set()
            return {*listing.get(folder_id, []), *suppliers(self.folders[folder_id])}

        return {folder_id: suppliers(folder_id) for folder_id in self.folders}


def graph_of(member: Member, space_id: UUID) -> Graph:
    """Two queries. Raises NotFound as `access_space` does, or GraphTooLarge."""
    values = {"member": member.pk, "workspace": member.workspace_id, "space": space_id}
    spaces = {row[0]: Node(*row) for row in _SPACES.rows(limit=None, **values)}
    if space_id not in spaces:
        raise NotFound("This Space does not exist, or you cannot open it.")
    folders = dict(_FOLDERS.rows(limit=None, **values))
    if len(spaces) + len(folders) > MAX_NODES:
        raise GraphTooLarge
    return Graph(member, spaces[space_id], spaces, folders)


def pointed_to(space_ids: Iterable[UUID], folder_ids: Iterable[UUID]) -> Q:
    listed = DocumentReference.objects.filter(space__in=one_of(space_ids))
    return Q(pk__in=listed.values("document")) | Q(folder__in=one_of(folder_ids))


def one_of(ids: Iterable[UUID]) -> RawSQL:
    """For `__in`: any number of ids as one parameter."""
    listed = json.dumps([pk.hex for pk in ids])
    if connection.vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", [listed])
    return RawSQL("SELECT unnest(%s::uuid[])", ["{" + listed[1:-1] + "}"])


def grouped(pairs: Iterable[tuple[UUID, UUID]]) -> dict[UUID, list[UUID]]:
    groups: dict[UUID, list[UUID]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def _walk(start: QuerySet[Any, Any], steps: QuerySet[Any, Any]) -> RawSQL:
    """The ids in `start` and all that `steps` (source, target) lead to, up to past the budget."""
    start_sql, start_values = start.query.sql_with_params()
    steps_sql, steps_values = steps.query.sql_with_params()
    return RawSQL(
        f"WITH RECURSIVE walk(id) AS ({start_sql} UNION SELECT step.target"
        f" FROM walk JOIN ({steps_sql}) step ON step.source = walk.id)"
        f" SELECT id FROM walk LIMIT {MAX_NODES + 1}",
        [*start_values, *steps_values],
    )


_ANYONE = cast(Member, SimpleNamespace(pk=Param("member"), workspace_id=Param("workspace")))


def _space_ids() -> RawSQL:
    visible = Space.objects.visible_to(_ANYONE)
    return _walk(
        visible.filter(pk=Param("space")).values("pk"),
        visible.values(source=F("included_by"), target=F("pk")),
    )


def _folder_ids() -> RawSQL:
    visible = Folder.objects.visible_to(_ANYONE)
    listed = FolderReference.objects.filter(space__in=_space_ids())
    return _walk(
        visible.filter(pk__in=listed.values("folder")).values("pk"),
        visible.values(source=F("parent"), target=F("pk")),
    )


_SPACES = Compiled(lambda: Space.objects.filter(pk__in=_space_ids()).values_list(*Node._fields))
_FOLDERS = Compiled(lambda: Folder.objects.filter(pk__in=_folder_ids()).values_list("pk", "parent"))
