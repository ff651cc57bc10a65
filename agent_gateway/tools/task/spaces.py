"""The two tools of a task that comes with a Space. They read with the sender's access now."""

from contextlib import suppress
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from agent_gateway.mcp.tools import Json
from agent_gateway.tools.task import readings
from agent_gateway.tools.task.base import Arguments, task_tool
from artifactbridge.core.errors import Forbidden, NotFound
from delegations.lifecycle.activity import ToolCall
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.scope import space_ids
from spaces.catalog import skills
from spaces.catalog.context import space_context
from spaces.catalog.graph import Graph, graph_of

SPACE_TOOL = {"is_space_tool": True, "bad_arguments_code": "invalid_arguments"}

SpaceRole = Annotated[
    Literal["agent", "room"],
    Meta(description="For a pooled task: the agent's own Space, or its Room's."),
]


class SpaceUnavailable(NotFound):
    """Deleted, no longer open to the sender, or switched off: one answer for all."""

    code = "space_unavailable"

    def __init__(self) -> None:
        super().__init__(
            "Space unavailable. Tell the person who sent this task, and ask what to do."
        )


def _bound_space(delegation: Delegation, role: str | None) -> UUID:
    space_id = delegation.room_space_id if role == "room" else delegation.space_id
    if space_id is None:
        raise NotFound("This task has no Space in that role.", code="space_not_bound")
    return space_id


def _open(delegation: Delegation, space_id: UUID) -> Graph:
    with suppress(NotFound):
        return graph_of(delegation.sender, space_id)
    raise SpaceUnavailable


class ReadSpaceContext(Arguments):
    space_id: UUID | None = None
    space_role: SpaceRole | None = None
    limit: Annotated[int, Meta(ge=1, le=100)] | None = None
    cursor: str | None = None
    include_archived: bool | None = None


@task_tool("read_space_context", "Read the Space", **SPACE_TOOL)
def read_space_context(call: ToolCall, arguments: ReadSpaceContext) -> Json:
    """Read the task's Space: its overview, description, documents and skills, without their
    texts. Each list has its own `next_cursor`; pass it with the same `include_archived`."""
    delegation = call.authority.delegation
    space_id = _bound_space(delegation, arguments.space_role)
    if arguments.space_id not in (None, space_id):
        raise Forbidden(
            "That is not this task's Space. Leave space_id out.", code="space_out_of_scope"
        )
    return space_context(
        _open(delegation, space_id),
        limit=arguments.limit or 50,
        cursor=arguments.cursor,
        include_archived=bool(arguments.include_archived),
    )


class ReadSkill(Arguments):
    # The catalog checks it, because a bad slug has its own error code.
    slug: Annotated[str, Meta(extra_json_schema={"pattern": f"^{skills.SLUG.pattern}$"})]
    version_policy: Literal["registered", "current"] | None = None
    space_role: SpaceRole | None = None


@task_tool("read_skill", "Read a skill", **SPACE_TOOL)
def read_skill(call: ToolCall, arguments: ReadSkill) -> Json:
    """Load one of the Space's skills with its modules: as it was `registered` (the default), or
    as it is now (`current`)."""
    delegation, slug = call.authority.delegation, skills.checked_slug(arguments.slug)
    role = arguments.space_role
    searched = [_bound_space(delegation, role)] if role else space_ids(delegation)
    refusal: NotFound | None = None
    for space_id in searched:
        try:
            among = _open(delegation, space_id).skills()
            skill = skills.read_skill(
                delegation.sender,
                slug,
                version_policy=arguments.version_policy or "registered",
                among=among,
            )
        except NotFound as missing:
            # The skill may well be in the Space that could not be read.
            refusal = refusal if isinstance(refusal, SpaceUnavailable) else missing
            continue
        call.document_id = UUID(skill["document_id"])
        texts = [skill, *skill["modules"]]
        versions = {UUID(t["document_id"]): UUID(t["document_version_id"]) for t in texts}
        readings.remember(delegation, versions)
        return skill
    raise refusal or SpaceUnavailable


TOOLS = [read_space_context, read_skill]
