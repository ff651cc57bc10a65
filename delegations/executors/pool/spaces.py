"""Whether those who may mention a pooled agent can open its Space."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from artifactbridge.workspaces.models import Audience, Grant, Member
from delegations.executors.models import Agent


def space_warnings(agents: Sequence[Agent]) -> dict[UUID, str]:
    """By agent id, for agents of one workspace with `audience` and `space__audience` loaded."""
    pooled = [(agent, agent.space) for agent in agents if agent.space]
    if not pooled:
        return {}
    members = Member.objects.filter(workspace=agents[0].workspace_id, removed_at=None)
    everyone = set(members.values_list("pk", flat=True))
    audiences = {each.audience_id for pair in pooled for each in pair}
    granted: dict[object, set[UUID]] = defaultdict(set)
    for audience_id, member_id in Grant.objects.filter(audience__in=audiences).values_list(
        "audience", "member"
    ):
        granted[audience_id].add(member_id)

    def people_in(audience: Audience) -> set[UUID]:
        return everyone if audience.everyone else everyone & granted[audience.pk]

    warnings = {}
    for agent, space in pooled:
        if space.deleted_at:
            warnings[agent.pk] = "Its Space was deleted. Remove this agent and create another."
        elif count := len(people_in(agent.audience) - people_in(space.audience)):
            who = "1 member who" if count == 1 else f"{count:,} members who"
            warnings[agent.pk] = (
                f"{who} may mention this agent cannot open its Space, so it cannot read the Space "
                "for them. Share the Space with them, or the agent with fewer people."
            )
    return warnings
