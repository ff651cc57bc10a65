from django.utils import timezone

from artifactbridge.core.compiled import Compiled, Param
from artifactbridge.core.queue import job, ring
from artifactbridge.core.sweep import every
from delegations.executors.eligibility import eligible_runners
from delegations.executors.models import Executor
from delegations.lifecycle import dispatch, holder, reconciler
from delegations.lifecycle.models import Delegation

_executor = Compiled(lambda: Executor.objects.filter(pk=Param("id")))


@job
def attend(executor_id: str) -> None:
    """Does whatever is due at one executor. It never waits for the network."""
    executor = _executor.get(id=executor_id)
    dispatch.send_queued(executor)
    reconciler.check_due(executor)
    reconciler.probe_if_down(executor)


@every(seconds=1)
def ring_executors_with_work() -> None:
    holder.release_calls_of_dead_holders()
    # Read as rows, not DISTINCT, so that the planner keeps to the small index of due checks.
    due = Delegation.objects.filter(check_at__lte=timezone.now()).values_list("executor", flat=True)
    queued = Delegation.objects.filter(queue_rank__isnull=False)
    executor_ids = {*due, *queued.values_list("executor", flat=True).distinct()}
    if None in executor_ids:
        pools = set(queued.filter(executor=None).values_list("workspace", flat=True))
        executor_ids.update(eligible_runners(*pools).values_list("pk", flat=True))
    for executor_id in executor_ids - {None}:
        ring(attend, executor_id)
