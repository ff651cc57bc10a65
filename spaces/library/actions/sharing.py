from collections.abc import Iterable
from uuid import UUID

from django.db import transaction

from artifactbridge.core.errors import Invalid
from artifactbridge.workspaces import audiences, audit
from artifactbridge.workspaces.models import Audience, Member
from spaces.library.access import require_manager
from spaces.library.models import Folder, Owned


def new_audience(
    owner: Member,
    visibility: str | None,
    member_ids: Iterable[UUID] = (),
    folder: Folder | None = None,
) -> Audience:
    """With no visibility given: a copy of the folder's audience, or else private."""
    if visibility is None and folder:
        everyone = folder.audience.everyone
        if not everyone:
            shared = audiences.members_of(folder.audience).values_list("pk", flat=True)
            member_ids = [*member_ids, *shared]
    else:
        everyone = _is_everyone(visibility or "private")
    return audiences.create_audience(owner, everyone=everyone, member_ids=member_ids)


@transaction.atomic
def share(
    *,
    member: Member,
    thing: Owned,
    visibility: str | None = None,
    member_ids: Iterable[UUID] | None = None,
) -> None:
    """For a document, folder or Space that the member has opened. Its owner always keeps it."""
    require_manager(member, thing)
    if member_ids is not None:
        keeper = member if thing.owner.removed_at else thing.owner
        member_ids = [*member_ids, keeper.pk]
    everyone = None if visibility is None else _is_everyone(visibility)
    audiences.change_audience(thing.audience, everyone=everyone, member_ids=member_ids)
    action = f"{thing._meta.model_name}.shared"
    audit.record(member, action, id=thing.pk, visibility=thing.audience.visibility)


def _is_everyone(visibility: str) -> bool:
    if visibility not in audiences.VISIBILITIES:
        raise Invalid("The visibility must be workspace or private.")
    return visibility == "workspace"
