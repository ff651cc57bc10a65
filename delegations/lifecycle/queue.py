"""The first-in, first-out queue in front of each executor, and of each workspace's pool."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery

from artifactbridge.core.compiled import Compiled, Param
from artifactbridge.core.queue import ring
from delegations.executors import budget, health
from delegations.executors.eligibility import eligible_runners, takes_tasks
from delegations.executors.models import Executor, ExecutorKind
from delegations.lifecycle.models import Delegation

ATTEND = "delegations.lifecycle.tasks.attend"
FRONT = -(2**60)


def rank(delegation: Delegation) -> int:
    """An answered question goes to the front; a requeued task keeps its place."""
    if delegation.generation > 1:
        return FRONT + time.time_ns() // 1000
    return round(delegation.created_at.timestamp() * 1_000_000)


def _first_of(**line: object) -> "QuerySet[Delegation, Any]":
    waiting = Delegation.objects.queued().filter(agent__is_paused=False, **line)
    return waiting.values_list("pk", "room", "agent")[:1]


_first_in_queue = Compiled(lambda: _first_of(executor=Param("id")))
_first_in_pool = Compiled(lambda: _first_of(executor=None, agent__workspace=Param("id")))
_slots_held = Compiled(
    lambda: (
        Delegation.objects.filter(executor=Param("id"), holds_slot=True)
        .values("executor")
        .annotate(count=Count("*"))
        .values_list("count")
    )
)


def next_for(executor: Executor) -> list[UUID] | None:
    """The ids of the task that this executor should take next, of its Room and of its agent."""
    if executor.kind == ExecutorKind.RUNNER:
        return next(iter(_first_in_pool.rows(id=executor.workspace_id)), None)
    return next(iter(_first_in_queue.rows(id=executor.pk)), None)


def slot_holders(executor: Executor) -> QuerySet[Delegation]:
    return Delegation.objects.filter(executor=executor, holds_slot=True)


def hindrance(executor: Executor) -> str:
    """Why the executor cannot take a task now, or nothing if it can."""
    if not takes_tasks(executor):
        return "handshake" if executor.kind == ExecutorKind.FLEET else "no_runner"
    if not health.is_ready(executor):
        return executor.trouble or health.UNREACHABLE
    if any(held >= executor.slots for (held,) in _slots_held.rows(id=executor.pk)):
        return "waiting_for_slot"
    return "" if budget.allows(executor, budget.Purpose.SEND) else health.RATE_LIMITED


def wake(delegation: Delegation) -> None:
    """Has a worker look at the executors that could act on this task."""
    if delegation.executor_id:
        ring(ATTEND, delegation.executor_id)
    else:
        for runner_id in eligible_runners(delegation.workspace_id).values_list("pk", flat=True):
            ring(ATTEND, runner_id)


@dataclass(frozen=True)
class Wait:
    position: int
    reason: str
    detail: str


def waits_of(delegations: Sequence[Delegation]) -> dict[object, Wait]:
    """Position and reason of the queued ones, by id. Worked out on demand, so never stale.

    It costs a query or two for each executor involved, however many tasks there are.
    """
    queued = [delegation for delegation in delegations if delegation.queue_rank is not None]
    if not queued:
        return {}
    ahead = Delegation.objects.filter(queue_rank__lte=OuterRef("queue_rank"))
    in_queue = ahead.filter(executor=OuterRef("executor")).values("executor")
    in_pool = ahead.filter(executor=None, agent__workspace=OuterRef("workspace")).values("executor")
    counted = Delegation.objects.filter(
        pk__in=[delegation.pk for delegation in queued]
    ).values_list(
        "pk",
        Subquery(in_queue.annotate(count=Count("*")).values("count")),
        Subquery(in_pool.annotate(count=Count("*")).values("count")),
    )
    positions = {pk: dedicated or pooled or 1 for pk, dedicated, pooled in counted}
    involved = Q(pk__in={delegation.executor_id for delegation in queued})
    pools = {delegation.workspace_id for delegation in queued if not delegation.executor_id}
    reasons: dict[object, tuple[str, str]] = {}
    for executor in Executor.objects.filter(involved | Q(pk__in=eligible_runners(*pools))):
        line = executor.workspace_id if executor.kind == ExecutorKind.RUNNER else executor.pk
        # A pool is only as blocked as its least blocked runner.
        if reasons.get(line, ("", ""))[0] != "waiting_for_slot":
            reasons[line] = (hindrance(executor) or "starting", executor.trouble_detail)

    def wait_of(delegation: Delegation) -> Wait:
        line = delegation.executor_id or delegation.workspace_id
        reason, detail = reasons.get(line, ("no_runner", ""))
        if delegation.agent.is_paused:
            reason, detail = "agent_paused", ""
        return Wait(positions[delegation.pk], reason, detail)

    return {delegation.pk: wait_of(delegation) for delegation in queued}
