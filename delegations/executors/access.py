from uuid import UUID

from django.db.models import QuerySet

from artifactbridge.workspaces.access import require_admin
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Member
from delegations.executors.models import Agent, Executor, ExecutorKind


def mentionable_agents(member: Member) -> QuerySet[Agent]:
    return Agent.objects.visible_to(member).filter(removed_at=None)


def access_agent(member: Member, agent_id: UUID) -> Agent:
    return found(mentionable_agents(member), "agent", pk=agent_id)


def managed_agents(member: Member) -> QuerySet[Agent]:
    """Any admin manages every agent, also one that is not shared with them."""
    require_admin(member)
    return Agent.objects.filter(workspace=member.workspace_id, removed_at=None)


def known_agents(member: Member) -> QuerySet[Agent]:
    return managed_agents(member) if member.is_admin else mentionable_agents(member)


def manage_agent(member: Member, agent_id: UUID, *, lock: bool = False) -> Agent:
    agents = managed_agents(member)
    if lock:
        agents = agents.select_for_update(no_key=True)
    return found(agents, "agent", pk=agent_id)


def managed_executors(member: Member) -> QuerySet[Executor]:
    require_admin(member)
    executors = Executor.objects.filter(workspace=member.workspace_id, removed_at=None)
    return executors.select_related("connection", "agent")


def manage_executor(member: Member, executor_id: UUID) -> Executor:
    return found(managed_executors(member), "executor", pk=executor_id)


def lock_runner(member: Member, runner_id: UUID) -> Executor:
    runners = managed_executors(member).filter(kind=ExecutorKind.RUNNER).select_related(None)
    return found(runners.select_for_update(no_key=True), "cloud runner", pk=runner_id)
