from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from artifactbridge.core.errors import Forbidden, NotFound
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Member, Workspace
from spaces.catalog.models import Skill, SkillModule, Space
from spaces.library.access import may_manage
from spaces.library.models import Document, Folder, readable_by


def access_space(member: Member, space_id: UUID) -> Space:
    """Deleted, hidden and switched off all give the same answer."""
    return found(Space.objects.visible_to(member), "Space", pk=space_id)


def access_skill(member: Member, slug: str) -> Skill:
    skills = Skill.objects.visible_to(member).select_related("document")
    try:
        return found(skills, "skill", slug=slug)
    except NotFound as missing:
        raise NotFound(missing.message, code="skill_not_found") from None


def references_of(member: Member, space: Space) -> dict[str, QuerySet[Any]]:
    """What the Space lists and the member can open."""
    return {
        "documents": Document.objects.visible_to(member).filter(spaces=space),
        "folders": Folder.objects.visible_to(member).filter(spaces=space),
        "skills": Skill.objects.visible_to(member).filter(spaces=space),
        "spaces": Space.objects.visible_to(member).filter(included_by=space),
    }


def modules_of(member: Member, skill: Skill) -> QuerySet[SkillModule]:
    return skill.modules.filter(readable_by(member.pk, "document__"))


def may_change_skill(member: Member, skill: Skill) -> bool:
    return skill.registered_by_id == member.pk or may_manage(member, skill.document)


def require_spaces(member: Member) -> None:
    if not Workspace.objects.filter(pk=member.workspace_id, spaces_enabled=True).exists():
        raise Forbidden("Spaces are turned off in this workspace.", code="spaces_unavailable")
