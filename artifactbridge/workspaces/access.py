from django.db.models import QuerySet

from artifactbridge.core.errors import Forbidden
from artifactbridge.workspaces.models import Member


def current_members() -> QuerySet[Member]:
    return Member.objects.filter(removed_at=None).select_related("user", "workspace")


def locked_member(member: Member) -> Member:
    """The member as they are now, held so until the transaction ends."""
    rows = current_members().select_for_update(of=["self"], no_key=True)
    for current in rows.filter(pk=member.pk):
        return current
    raise Forbidden("You are no longer a member of this workspace.")


def require_admin(member: Member) -> None:
    if not member.is_admin:
        raise Forbidden("Only an admin of this workspace can do this.", code="admin_required")
