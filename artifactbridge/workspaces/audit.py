from collections.abc import Iterable
from uuid import UUID

from django.db.models import QuerySet

from artifactbridge.workspaces.access import current_members, require_admin
from artifactbridge.workspaces.models import AuditEntry, Member, User


def record(actor: Member, action: str, **data: str | int | bool | UUID | None) -> None:
    """Notes a dotted action, such as `agent.paused`, in the action's own transaction."""
    AuditEntry.objects.create(
        workspace_id=actor.workspace_id,
        actor=actor,
        action=action,
        data={key: str(value) if isinstance(value, UUID) else value for key, value in data.items()},
    )


def record_for_account(user: User, action: str) -> None:
    """Notes a change to an account in each workspace that the account opens."""
    for member in current_members().filter(user=user):
        record(member, action)


def record_command(members: Iterable[Member], action: str, **data: bool) -> None:
    """Notes what a server command did to these members. No member is its actor."""
    AuditEntry.objects.bulk_create(
        AuditEntry(
            workspace_id=member.workspace_id,
            action=action,
            data={"email": member.user.email, **data},
        )
        for member in members
    )


def entries(
    admin: Member, *, action: str = "", actor_id: UUID | None = None
) -> QuerySet[AuditEntry]:
    """`action` is a whole action or its start, such as `member`."""
    require_admin(admin)
    rows = AuditEntry.objects.filter(workspace=admin.workspace_id).select_related("actor__user")
    if action:
        rows = rows.filter(action__startswith=action)
    return rows.filter(actor=actor_id) if actor_id else rows
