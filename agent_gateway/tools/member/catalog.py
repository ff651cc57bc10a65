"""Spaces and skills."""

from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from agent_gateway.mcp.tools import Json
from agent_gateway.tools.member.base import Arguments, Paged, PersonalAgent, member_tool
from agent_gateway.tools.member.paging import page
from artifactbridge.core.links import public_url
from artifactbridge.workspaces.models import Member
from spaces.catalog import skills
from spaces.catalog.access import require_spaces
from spaces.catalog.context import space_context
from spaces.catalog.graph import graph_of
from spaces.catalog.models import Skill, Space

DESCRIPTION_PREVIEW = 300


def space_summaries(member: Member, arguments: Paged) -> Json:
    found, cursor = page(Space.objects.visible_to(member), "created_at", arguments)
    spaces = [
        {
            "space_id": space.pk,
            "name": space.name,
            "description": space.description[:DESCRIPTION_PREVIEW],
            "url": public_url(space.get_absolute_url()),
        }
        for space in found
    ]
    return {"spaces": spaces, "next_cursor": cursor}


@member_tool()
def list_spaces(caller: PersonalAgent, arguments: Paged) -> Json:
    """List the Spaces that you can open. A Space gathers the documents and skills for one kind of
    work; give its `space_id` to a task so that the agent can read them."""
    require_spaces(caller.member)
    return space_summaries(caller.member, arguments)


class ReadSpace(Paged):
    space_id: UUID
    include_archived: bool = False


@member_tool()
def read_space_context(caller: PersonalAgent, arguments: ReadSpace) -> Json:
    """Read a Space's description and the lists of its documents and skills, without their text.
    Each list has its own `next_cursor`."""
    require_spaces(caller.member)
    return space_context(
        graph_of(caller.member, arguments.space_id),
        limit=arguments.limit,
        cursor=arguments.cursor,
        include_archived=arguments.include_archived,
    )


@member_tool()
def list_skills(caller: PersonalAgent, arguments: Paged) -> Json:
    """List the team's skills: written procedures for kinds of task. Read one that matches your
    task before you start."""
    enabled = Skill.objects.visible_to(caller.member).filter(document__archived_at=None)
    found, cursor = page(enabled, "created_at", arguments)
    listed = [{"slug": s.slug, "name": s.name, "description": s.description} for s in found]
    return {"skills": listed, "next_cursor": cursor}


class ReadSkill(Arguments):
    slug: str
    version_policy: Annotated[
        Literal["registered", "current"],
        Meta(description="The text as it was registered, or with the edits made since."),
    ] = "registered"


@member_tool()
def read_skill(caller: PersonalAgent, arguments: ReadSkill) -> Json:
    """Read a skill's instructions and its modules."""
    return skills.read_skill(caller.member, arguments.slug, version_policy=arguments.version_policy)


TOOLS = [list_spaces, read_space_context, list_skills, read_skill]
