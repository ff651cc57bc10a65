"""Upkeep that needs no admin: runners' proofs and Fleet receivers' handshakes."""

from contextlib import suppress
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from artifactbridge.core.queue import job, ring
from artifactbridge.core.sweep import every
from artifactbridge.core.threads import DatabaseThreads, spawn
from delegations.executors import budget, checkups
from delegations.executors.a2a.rpc import RpcError
from delegations.executors.doctor.examine import examine_runner
from delegations.executors.fleet import handshakes
from delegations.executors.fleet.transport import send_text
from delegations.executors.locks import lock_executor
from delegations.executors.models import Executor, ExecutorKind

_database = DatabaseThreads("upkeep", 1)


@every(seconds=1)
def ring_executors_due_a_check() -> None:
    due = Executor.objects.filter(check_at__lte=timezone.now())
    for executor_id in due.values_list("pk", flat=True):
        ring(keep_up, executor_id)


@job
def keep_up(executor_id: str) -> None:
    """It never waits for the network."""
    if executor := _claim(UUID(executor_id)):
        spawn(_renew_proof(executor) if executor.kind == ExecutorKind.RUNNER else _greet(executor))


@transaction.atomic
def _claim(executor_id: UUID) -> Executor | None:
    executor, now = lock_executor(executor_id), timezone.now()
    if executor.check_at is None or executor.check_at > now:
        return None
    if not budget.allows(executor, budget.Purpose.CHECK):
        return None
    budget.record(executor, budget.Purpose.CHECK)
    if executor.kind == ExecutorKind.FLEET:
        handshakes.book_next_try(executor)
    else:
        executor.check_at = now + checkups.PROOF_RETRY
        executor.save(update_fields=["check_at"])
    return Executor.objects.select_related("connection").get(pk=executor_id)


async def _renew_proof(runner: Executor) -> None:
    with suppress(RpcError):
        await _database.run(checkups.store, runner, await examine_runner(runner))


async def _greet(receiver: Executor) -> None:
    context_id = receiver.handshake["context_id"]
    seen = await send_text(receiver.connection, context_id, handshakes.TEXT)
    await _database.run(
        handshakes.note, receiver.pk, context_id, seen.without_bearer(receiver.connection)
    )
