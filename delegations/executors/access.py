from uuid import UUID

from django.db.models import QuerySet

from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Member
from delegations.executors.models import Agent, Executor


def mentionable_agents(member: Member) -> QuerySet[Agent]:
    return Agent.objects.visible_to(member).filter(removed_at=None)


def access_agent(member: Member, agent_id: UUID) -> Agent:
    return found(mentionable_agents(member), "agent", pk=agent_id)


def lock_executor(executor_id: UUID) -> Executor:
    """Taken after the Room's and the agent's lock. It guards the slots and the budget."""
    return Executor.objects.select_for_update(no_key=True).get(pk=executor_id)
