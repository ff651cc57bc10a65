from uuid import UUID

from artifactbridge.workspaces.models import AuditEntry, Member


def record(actor: Member, action: str, **data: str | int | bool | UUID | None) -> None:
    """Notes a dotted action, such as `agent.paused`, in the action's own transaction."""
    AuditEntry.objects.create(
        workspace_id=actor.workspace_id,
        actor=actor,
        action=action,
        data={key: str(value) if isinstance(value, UUID) else value for key, value in data.items()},
    )
