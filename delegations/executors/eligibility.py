"""Which executors may be given a new task."""

from uuid import UUID

from django.db.models import F, Q, QuerySet

from delegations.executors.models import Executor, ExecutorKind

_REVISION = F("connection__revision")
TAKES_TASKS = Q(removed_at=None, is_draining=False) & (
    Q(kind=ExecutorKind.A2A)
    | Q(kind=ExecutorKind.FLEET, handshake__ready=True)
    | Q(kind=ExecutorKind.RUNNER, proven_revision=_REVISION, consented_revision=_REVISION)
)


def takes_tasks(executor: Executor) -> bool:
    if executor.kind == ExecutorKind.A2A:
        return executor.removed_at is None
    return Executor.objects.filter(TAKES_TASKS, pk=executor.pk).exists()


def eligible_runners(*workspace_ids: UUID) -> QuerySet[Executor]:
    runners = Executor.objects.filter(kind=ExecutorKind.RUNNER, workspace__in=workspace_ids)
    return runners.filter(TAKES_TASKS)
