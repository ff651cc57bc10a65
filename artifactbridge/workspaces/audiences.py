"""The one rule for who may see a Room, a document, a folder, a Space or an agent."""

from collections.abc import Iterable
from typing import Any, Self, TypeVar
from uuid import UUID

from django.db import models
from django.db.models import OuterRef, Q, QuerySet

from artifactbridge.core.errors import Invalid, NotFound
from artifactbridge.core.expressions import Probe
from artifactbridge.workspaces.models import Audience, Grant, Member

M = TypeVar("M", bound=models.Model)
VISIBILITIES = ["workspace", "private"]


def open_to(member: Any, audience: str = "audience") -> Q:
    """Rows whose audience, reached by that path, includes a member of its workspace.

    `member` is an id, or an expression as seen from a subquery (`OuterRef`, `Param`).
    """
    grant = Grant.objects.filter(audience=OuterRef(audience), member=member)
    return Q(**{f"{audience}__everyone": True}) | Q(Probe(grant))


class AudienceQuerySet(QuerySet[M]):
    """For models with a `workspace` and an `audience`."""

    def visible_to(self, member: Member) -> Self:
        return self.filter(open_to(member.pk), workspace=member.workspace_id)


def found(rows: QuerySet[M], what: str, **lookup: Any) -> M:
    """The matching row. Hidden and missing give the same answer."""
    for row in rows.filter(**lookup).order_by()[:1]:
        return row
    raise NotFound(f"This {what} does not exist, or you cannot open it.")


def members_of(audience: Audience) -> QuerySet[Member]:
    members = Member.objects.filter(workspace=audience.workspace_id, removed_at=None)
    return members if audience.everyone else members.filter(grants__audience=audience)


def create_audience(owner: Member, *, everyone: bool, member_ids: Iterable[UUID] = ()) -> Audience:
    """The owner always has a grant, so making it private later never locks them out."""
    audience = Audience.objects.create(workspace_id=owner.workspace_id, everyone=everyone)
    add_grants(audience, [owner.pk, *member_ids])
    return audience


def add_grants(audience: Audience, member_ids: Iterable[UUID]) -> None:
    wanted = set(member_ids)
    members = Member.objects.filter(workspace=audience.workspace_id, removed_at=None, pk__in=wanted)
    if members.count() != len(wanted):
        raise Invalid("Only members of this workspace can be given access.")
    Grant.objects.bulk_create(
        [Grant(audience=audience, member_id=member_id) for member_id in wanted],
        ignore_conflicts=True,
    )


def change_audience(
    audience: Audience, *, everyone: bool | None = None, member_ids: Iterable[UUID] | None = None
) -> None:
    """Sets either part. `member_ids` replaces the whole list: include the owner."""
    if everyone is not None:
        audience.everyone = everyone
        audience.save(update_fields=["everyone"])
    if member_ids is not None:
        wanted = set(member_ids)
        add_grants(audience, wanted)
        audience.grants.exclude(member__in=wanted).delete()
