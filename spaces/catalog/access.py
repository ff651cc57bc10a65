from uuid import UUID

from artifactbridge.core.errors import Forbidden, NotFound
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Member, Workspace
from spaces.catalog.models import Skill, Space


def access_space(member: Member, space_id: UUID, *, lock: bool = False) -> Space:
    """Deleted, hidden and switched off all give the same answer."""
    spaces = Space.objects.visible_to(member)
    if lock:
        spaces = spaces.select_for_update(of=["self"], no_key=True)
    return found(spaces, "Space", pk=space_id)


def access_skill(member: Member, slug: str) -> Skill:
    try:
        return found(
            Skill.objects.visible_to(member).select_related("document"), "skill", slug=slug
        )
    except NotFound as missing:
        raise NotFound(missing.message, code="skill_not_found") from None


def require_spaces(member: Member) -> None:
    if not Workspace.objects.filter(pk=member.workspace_id, spaces_enabled=True).exists():
        raise Forbidden("Spaces are turned off in this workspace.", code="spaces_unavailable")
