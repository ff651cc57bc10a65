"""Asks executors about the tasks that are due a check. It never resends."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Future
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import DateTimeField, F, Q, QuerySet
from django.utils import timezone

from artifactbridge.core.compiled import Compiled, Param
from artifactbridge.core.threads import spawn
from delegations.executors import budget, health
from delegations.executors.models import Connection, Executor, ExecutorKind
from delegations.lifecycle import calls, queue, writer
from delegations.lifecycle.machine import LeaseExpired
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.states import State, Stop

LEASE = timedelta(seconds=20)
MAX_INTERVAL_SECONDS = 10
HELD_INTERVAL_SECONDS = 60
BATCH = 100
URGENT = Q(check_is_urgent=True) | Q(stop=Stop.REQUESTED)

_routine_checks: dict[UUID, Future[None]] = {}


def _due(executor_id: Any, now: Any) -> QuerySet[Delegation]:
    return Delegation.objects.filter(executor=executor_id, holds_slot=True, check_at__lte=now)


_any_due = Compiled(
    lambda: _due(Param("id"), Param("now", DateTimeField())).values_list("state")[:1]
)


def check_due(executor: Executor) -> None:
    if not _any_due.rows(id=executor.pk, now=timezone.now()):
        return
    due = _due(executor.pk, timezone.now())
    _expire_leases(executor)
    # Routine checks wait for the budget, and for the last round if the executor is slow.
    last_round = _routine_checks.get(executor.pk)
    is_busy = last_round is not None and not last_round.done()
    if is_busy or not budget.allows(executor, budget.Purpose.CHECK):
        if not budget.allows(executor, budget.Purpose.URGENT):
            return
        due = due.filter(URGENT)
    by_connection: dict[UUID | None, list[Delegation]] = defaultdict(list)
    for delegation in _book(due.order_by("check_at").values_list("pk", flat=True)[:BATCH]):
        by_connection[delegation.connection_id].append(delegation)
    for connection in Connection.objects.filter(pk__in=by_connection):
        batch = [calls.call_for(delegation) for delegation in by_connection[connection.pk]]
        checking = spawn(calls.Line(executor, connection).check(batch))
        if not is_busy:
            _routine_checks[executor.pk] = checking


def probe_if_down(executor: Executor) -> None:
    is_down = executor.trouble == health.UNREACHABLE and not health.is_backing_off(executor)
    if is_down and health.claim_probe(executor.pk):
        spawn(calls.Line(executor, executor.connection).probe())


def _expire_leases(executor: Executor) -> None:
    sending = queue.slot_holders(executor).filter(state=State.SENDING)
    expired = sending.filter(Q(holder_id=None) | Q(sent_at__lt=timezone.now() - LEASE))
    for delegation_id, attempt in expired.values_list("pk", "attempt"):
        writer.lock_and_apply(delegation_id, LeaseExpired(attempt))


@transaction.atomic
def _book(ids: Iterable[UUID]) -> list[Delegation]:
    """Books each task's next check before this one is tried, so that a crash needs no cleanup."""
    now = timezone.now()
    due = Delegation.objects.filter(pk__in=ids, holds_slot=True, check_at__lte=now)
    locked = due.select_for_update(of=["self"], no_key=True, skip_locked=True)
    batch = list(locked.select_related("agent__executor"))
    by_interval: dict[int, list[UUID]] = defaultdict(list)
    for delegation in batch:
        by_interval[_interval(delegation)].append(delegation.pk)
    for seconds, group in by_interval.items():
        Delegation.objects.filter(pk__in=group).update(
            check_at=now + timedelta(seconds=seconds), check_is_urgent=False, checks=F("checks") + 1
        )
    return batch


def _interval(delegation: Delegation) -> int:
    is_held = delegation.holder_id and delegation.agent.kind == ExecutorKind.A2A
    # A held call brings the result. The first checks still come early, to learn the task's id.
    if is_held and delegation.state == State.RUNNING and delegation.checks:
        return HELD_INTERVAL_SECONDS if delegation.task_id else MAX_INTERVAL_SECONDS
    return int(min(2 ** min(delegation.checks, 8), MAX_INTERVAL_SECONDS))
