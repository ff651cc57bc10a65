from django.db.models import QuerySet

from artifactbridge.core.errors import Forbidden
from artifactbridge.workspaces.models import Member, Workspace


def current_members() -> QuerySet[Member]:
    return Member.objects.filter(removed_at=None).select_related("user", "workspace")


def lock_workspace(member: Member) -> None:
    """Makes changes of membership, names and nesting take turns.

    Whatever locks several Rooms takes this first, or two of those could deadlock.
    """
    Workspace.objects.select_for_update(no_key=True).get(pk=member.workspace_id)


def locked_member(member: Member) -> Member:
    """The member as they are now, held so until the transaction ends."""
    rows = current_members().select_for_update(of=["self"], no_key=True)
    for current in rows.filter(pk=member.pk):
        return current
    raise Forbidden("You are no longer a member of this workspace.")


def require_admin(member: Member) -> None:
    if not member.is_admin:
        raise Forbidden("Only an admin of this workspace can do this.", code="admin_required")
