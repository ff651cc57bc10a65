"""What executors are doing and have lately done, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Count, OuterRef, QuerySet, Subquery, Window
from django.db.models.functions import RowNumber

from artifactbridge.core.expressions import Probe
from artifactbridge.workspaces.models import Member
from delegations.executors.models import Executor
from delegations.lifecycle.models import Delegation

RECENT_OUTCOMES = 8
POOL = None


@dataclass
class Line:
    """The first few tasks of a longer line. Each says whether the admin can open it."""

    count: int = 0
    tasks: list[Delegation] = field(default_factory=list)

    @property
    def unlisted(self) -> int:
        return self.count - len(self.tasks)


@dataclass
class Load:
    holders: Line = field(default_factory=Line)
    queue: Line = field(default_factory=Line)
    # Newest first.
    recent: list[Delegation] = field(default_factory=list)


def loads_of(admin: Member, executors: Sequence[Executor], limit: int) -> dict[UUID | None, Load]:
    """By executor id; the pooled tasks that have no runner yet are under POOL.

    A task has `is_visible`. Where that is false, show only its id, sender, age and state.
    """
    ids = [executor.pk for executor in executors]
    queued = Delegation.objects.filter(queue_rank__isnull=False)
    in_pool = queued.filter(executor=None, agent__workspace=admin.workspace_id)
    holders = _heads(Delegation.objects.filter(executor__in=ids, holds_slot=True), "sent_at", limit)
    waiting = [
        *_heads(queued.filter(executor__in=ids), "queue_rank", limit),
        *_heads(in_pool, "queue_rank", limit),
    ]
    recent = _recent(ids)
    visible = Delegation.objects.visible_to(admin).filter(pk=OuterRef("pk"))
    tasks = (
        Delegation.objects.select_related("sender__user", "room", "agent")
        .annotate(is_visible=Probe(visible))
        .in_bulk({row[0] for row in (*holders, *waiting, *recent)})
    )
    loads: dict[UUID | None, Load] = defaultdict(Load)
    for name, rows in [("holders", holders), ("queue", waiting)]:
        for task_id, executor_id, count in rows:
            line = getattr(loads[executor_id], name)
            line.count = count
            line.tasks.append(tasks[task_id])
    for task_id, executor_id in recent:
        loads[executor_id].recent.append(tasks[task_id])
    return loads


def _heads(tasks: QuerySet[Delegation], order: str, limit: int) -> list[tuple[UUID, UUID, int]]:
    numbered = tasks.annotate(
        place=Window(RowNumber(), partition_by="executor", order_by=order),
        total=Window(Count("*"), partition_by="executor"),
    )
    heads = numbered.filter(place__lte=limit).order_by("place")
    return list(heads.values_list("pk", "executor", "total"))


def _recent(executor_ids: list[UUID]) -> list[tuple[UUID, UUID]]:
    """One index lookup for each place, where a window would read all of history."""
    finished = Delegation.objects.filter(executor=OuterRef("pk"), finished_at__isnull=False)
    newest = finished.order_by("-finished_at").values("pk")
    places = [Subquery(newest[place : place + 1]) for place in range(RECENT_OUTCOMES)]
    rows = Executor.objects.filter(pk__in=executor_ids).values_list("pk", *places)
    return [(task_id, row[0]) for row in rows for task_id in dict.fromkeys(row[1:]) if task_id]
