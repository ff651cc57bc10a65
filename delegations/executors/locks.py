"""Taken in this order, after the Room's lock and before the delegation's."""

from uuid import UUID

from artifactbridge.core.compiled import Compiled, Param
from delegations.executors.models import Agent, Executor

_agent = Compiled(
    lambda: Agent.objects.select_for_update(no_key=True).filter(pk=Param("id")).values_list("pk")
)
_executor = Compiled(lambda: Executor.objects.select_for_update(no_key=True).filter(pk=Param("id")))


def lock_agent(agent_id: UUID) -> None:
    _agent.rows(id=agent_id)


def lock_executor(executor_id: UUID) -> Executor:
    """It guards the slots and the budget."""
    return _executor.get(id=executor_id)
