from django.db.models import QuerySet

from artifactbridge.core.errors import Forbidden
from artifactbridge.workspaces.models import Member


def current_members() -> QuerySet[Member]:
    return Member.objects.filter(removed_at=None).select_related("user", "workspace")


def require_admin(member: Member) -> None:
    if not member.is_admin:
        raise Forbidden("Only an admin of this workspace can do this.", code="admin_required")
