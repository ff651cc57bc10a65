"""What a sender grants a task. They grant only what they hold, and for as long as they hold it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from artifactbridge.core.errors import Forbidden, Invalid, NotFound
from artifactbridge.workspaces.models import Member
from delegations.executors.models import Agent, ExecutorKind
from delegations.lifecycle.models import Delegation
from spaces.catalog.access import access_space
from spaces.catalog.graph import GraphTooLarge, graph_of, one_of
from spaces.library.access import access_folder
from spaces.library.models import Document, DocumentQuerySet

MAX_DOCUMENTS = 100


@dataclass(frozen=True)
class TaskScope:
    space_id: UUID | None = None
    document_ids: Sequence[UUID] = ()
    writable_document_ids: Sequence[UUID] = ()
    destination_folder_id: UUID | None = None

    @classmethod
    def after(cls, earlier: Delegation) -> "TaskScope":
        """The same again, with what the earlier task created open to proposals."""
        created = earlier.created_document_ids
        return cls(
            earlier.space_id,
            [UUID(pk) for pk in earlier.document_ids],
            [UUID(pk) for pk in [*earlier.writable_document_ids, *created]],
            earlier.destination_folder_id,
        )

    def columns(self) -> dict[str, Any]:
        readable = [*self.document_ids, *self.writable_document_ids]
        return {
            "space_id": self.space_id,
            "document_ids": list(dict.fromkeys(map(str, readable))),
            "writable_document_ids": list(dict.fromkeys(map(str, self.writable_document_ids))),
            "destination_folder_id": self.destination_folder_id,
        }


def check_scope(member: Member, scope: TaskScope, agents: Sequence[Agent]) -> None:
    writable = set(scope.writable_document_ids)
    listed = writable | set(scope.document_ids)
    if scope.space_id:
        if not any(agent.kind == ExecutorKind.A2A for agent in agents):
            raise Invalid(
                "This agent cannot be given a Space: a pooled agent has a fixed one, and a Fleet "
                "receiver has no tools to read one.",
                code="space_not_allowed",
            )
        access_space(member, scope.space_id)
    if len(listed) > MAX_DOCUMENTS:
        raise Invalid(f"A task can list at most {MAX_DOCUMENTS} documents. Use a Space for more.")
    if listed and all(agent.kind == ExecutorKind.FLEET for agent in agents):
        raise Invalid("A Fleet receiver has no tools to read documents. Paste the text instead.")
    if listed and Document.objects.visible_to(member).filter(pk__in=listed).count() < len(listed):
        raise NotFound("A listed document does not exist, or you cannot open it.")
    editable = Document.objects.editable_by(member).filter(pk__in=writable)
    if writable and editable.count() < len(writable):
        raise Forbidden(
            "You can open to proposals only documents that you may edit.",
            code="document_not_writable",
        )
    if scope.destination_folder_id:
        access_folder(member, scope.destination_folder_id)


def space_ids(delegation: Delegation) -> list[UUID]:
    return [pk for pk in (delegation.space_id, delegation.room_space_id) if pk]


def readable_documents(delegation: Delegation) -> DocumentQuerySet:
    """All that the task can read now, archived documents included."""
    granted = map(UUID, [*delegation.document_ids, *delegation.created_document_ids])
    reach = Q(audience__everyone=True) | Q(room_audience__everyone=True) | Q(pk__in=one_of(granted))
    for space_id in space_ids(delegation):
        with suppress(NotFound, GraphTooLarge):
            reach |= graph_of(delegation.sender, space_id).reaches
    return Document.objects.visible_to(delegation.sender).filter(reach)


def writable_documents(delegation: Delegation) -> QuerySet[Document]:
    """Those to which the task can propose a change now. A Space adds none."""
    listed = delegation.writable_document_ids
    return Document.objects.editable_by(delegation.sender).filter(pk__in=listed)
