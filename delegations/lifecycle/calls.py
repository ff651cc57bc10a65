"""Talks to executors on the outbound loop, and stores what they say. The loop runs no query."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import ParamSpec, TypeVar

from django.db import transaction
from django.utils import timezone

from artifactbridge.core import shutdown
from artifactbridge.core.logs import logging_as
from artifactbridge.core.queue import ring
from artifactbridge.core.threads import DATABASE_DOWN, DatabaseThreads
from delegations.executors import budget, health
from delegations.executors.models import Connection, Executor
from delegations.executors.observations import Call, Observation, OverBudget, Seen, Source
from delegations.executors.pool.transport import WRONG_CONNECTION
from delegations.executors.transports import TRANSPORTS
from delegations.lifecycle import assignments, brief, holder, queue, writer
from delegations.lifecycle.machine import Observed
from delegations.lifecycle.models import Assignment, Delegation
from delegations.lifecycle.states import Stop

logger = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")

SILENCES = {Seen.NOT_DELIVERED, Seen.OUTCOME_UNKNOWN, Seen.UNREACHABLE, Seen.CANNOT_CANCEL}
# A runner that refuses sends so would otherwise take, and refuse, the pool's whole queue.
DISPROOFS = {WRONG_CONNECTION, "unauthorized"}
SOON = timedelta(seconds=1)
# After a subscription ends with no outcome; it keeps a flaky stream from becoming a busy loop.
LATER = timedelta(seconds=5)
# Checks of thousands of open tasks come in waves, and no result may wait behind one.
_routine = DatabaseThreads("checks", 1)


def call_for(delegation: Delegation) -> Call:
    assert delegation.sent_at is not None
    past_task_ids = frozenset(delegation.past_task_ids)
    resumes = delegation.resumed_task_id in past_task_ids
    call = Call(
        delegation_id=delegation.pk,
        attempt=delegation.attempt,
        context_id=delegation.context_id,
        task_id=delegation.task_id,
        resumed_task_id=delegation.resumed_task_id if resumes else "",
        past_task_ids=past_task_ids,
        continues_context=bool(past_task_ids),
        has_arrived=delegation.has_arrived,
        is_held=delegation.holder_id is not None,
        wants_cancel=delegation.stop == Stop.REQUESTED,
        is_urgent=delegation.check_is_urgent,
        age_seconds=(timezone.now() - delegation.sent_at).total_seconds(),
    )
    if not delegation.agent.is_pooled:
        return call
    assignment = Assignment.objects.get(delegation=delegation, attempt=delegation.attempt)
    return replace(
        call,
        text="" if delegation.has_arrived else brief.task_text(delegation),
        envelope=assignment.envelope,
        control_credential=assignment.control_credential,
        is_started=assignment.is_started,
    )


def send(executor: Executor, call: Call) -> None:
    with logging_as(delegation_id=call.delegation_id):
        holder.hold(call, Line(executor, executor.connection).send(call))


async def until_stored(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """A reply may be the only copy, so it waits here for as long as the database is away."""
    return await _until_stored_by(holder.database, partial(work, *args, **kwargs))


async def _until_stored_by(threads: DatabaseThreads, work: Callable[[], T]) -> T:
    with shutdown.delayed():
        while True:
            try:
                return await threads.run(work)
            except DATABASE_DOWN as error:
                logger.warning("Cannot store a reply yet: %s", error)
                await asyncio.sleep(1)


class Line:
    """The way to one executor at one of its endpoints."""

    def __init__(self, executor: Executor, connection: Connection) -> None:
        self.executor = executor
        self.connection = connection
        self.transport = TRANSPORTS[executor.kind](connection, self._spend)

    async def send(self, call: Call) -> None:
        is_open = True
        try:
            seen = await self.transport.send(call)
            is_open = (await until_stored(self._store, call, Source.SEND, seen)).holds_slot
            if is_open and self.transport.can_follow(seen):
                await self.transport.follow(replace(call, task_id=seen.task_id), self._report)
        finally:
            if is_open:
                await until_stored(holder.let_go, call, check_in=SOON)

    async def check(self, calls: Sequence[Call]) -> None:
        await self.transport.check(calls, self._report_and_follow)

    async def probe(self) -> None:
        if await self.transport.is_up():
            await until_stored(self._resume_sending)

    async def _report(self, call: Call, seen: Observation) -> None:
        is_routine = seen.seen is Seen.WORKING and not call.is_urgent
        threads = _routine if is_routine else holder.database
        await _until_stored_by(threads, partial(self._store, call, Source.CHECK, seen))

    async def _report_and_follow(self, call: Call, seen: Observation) -> None:
        await self._report(call, seen)
        can_follow = self.transport.can_follow(seen) and not (call.is_held or call.wants_cancel)
        if can_follow and await until_stored(holder.take, call):
            holder.hold(call, self._follow(replace(call, task_id=seen.task_id)))

    async def _follow(self, call: Call) -> None:
        try:
            await self.transport.follow(call, self._report)
        finally:
            await until_stored(holder.let_go, call, check_in=LATER)

    async def _spend(self, urgent: bool) -> None:
        purpose = budget.Purpose.URGENT if urgent else budget.Purpose.CHECK
        threads = holder.database if urgent else _routine
        if not await _until_stored_by(threads, partial(budget.spend, self.executor.pk, purpose)):
            raise OverBudget

    def _resume_sending(self) -> None:
        health.note_reachable(self.executor.pk)
        ring(queue.ATTEND, self.executor.pk)

    def _store(self, call: Call, source: Source, seen: Observation) -> Delegation:
        seen = seen.without_bearer(self.connection)
        # Trouble is noted first, or a requeued task would go straight out again.
        if seen.code in {health.UNREACHABLE, health.RATE_LIMITED} and source is Source.SEND:
            health.note_trouble(self.executor.pk, self.connection.pk, seen.code, seen.text)
        elif call.envelope and source is Source.SEND and seen.code in DISPROOFS:
            self._void_proof()
        is_pooled_requeue = call.envelope and seen.seen is Seen.NOT_DELIVERED
        apply = assignments.requeue if is_pooled_requeue else writer.lock_and_apply
        delegation = apply(call.delegation_id, Observed(call.attempt, source, seen))
        if seen.seen not in SILENCES and health.contact_is_news(self.executor):
            health.note_contact(self.executor.pk, self.connection.pk)
            # Or every other reply of this round of checks would write it again.
            self.executor.last_contact_at, self.executor.failures = timezone.now(), 0
        return delegation

    @transaction.atomic
    def _void_proof(self) -> None:
        """The probe that follows restores it, or else names the fix."""
        runner = Executor.objects.filter(
            pk=self.executor.pk, proven_revision=self.connection.revision, removed_at=None
        )
        runner.update(proven_revision=None, check_at=timezone.now())
