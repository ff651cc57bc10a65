"""Sends queued tasks, once: claim the slot, mint the token, commit, and only then call out."""

from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction

from artifactbridge.core import shutdown
from artifactbridge.core.commits import group_commit
from artifactbridge.core.compiled import Compiled, Param
from artifactbridge.core.queue import ring
from artifactbridge.workspaces.audiences import open_to
from delegations.executors import budget
from delegations.executors.locks import lock_agent, lock_executor
from delegations.executors.models import Agent, Connection, Executor, ExecutorKind
from delegations.executors.observations import Call
from delegations.lifecycle import assignments, brief, calls, holder, queue, tokens, writer
from delegations.lifecycle.access import sender_has_room
from delegations.lifecycle.machine import Cancel, Claim
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.states import State
from rooms.access import lock_room
from rooms.models import Event

# So that one long queue cannot keep a worker thread from other executors.
SENDS_PER_TURN = 20

_connection = Compiled(lambda: Connection.objects.filter(pk=Param("id")))
_event = Compiled(lambda: Event.objects.filter(pk=Param("id")))
_sender_in_room = Compiled(
    lambda: Delegation.objects.filter(sender_has_room(), pk=Param("id")).values_list("state")
)
_shared_agent = Compiled(
    lambda: Agent.objects.filter(open_to(Param("member")), pk=Param("id")).values_list("name")
)


def send_queued(executor: Executor) -> None:
    for _ in range(SENDS_PER_TURN):
        head = queue.next_for(executor)
        if head is None or shutdown.stopping.is_set() or queue.hindrance(executor):
            return
        holder.start()
        executor = _claim(executor.pk, *head)
    ring(queue.ATTEND, executor.pk)


@group_commit
def _claim(executor_id: UUID, delegation_id: UUID, room_id: UUID, agent_id: UUID) -> Executor:
    """Losing a race for the task or the slot is normal: the caller just looks again."""
    room = lock_room(room_id)
    lock_agent(agent_id)
    executor = lock_executor(executor_id)
    delegation = writer.lock_delegation(room, delegation_id)
    if delegation.state != State.QUEUED or delegation.agent.is_paused or queue.hindrance(executor):
        return executor
    executor.connection = _connection.get(id=executor.connection_id)
    if delegation.agent.executor_id:
        delegation.agent.executor = executor
    delegation.request = _event.get(id=delegation.request_id)
    if reason := _lost_authority(delegation):
        writer.apply(delegation, Cancel(reason))
        return executor
    budget.record(executor, budget.Purpose.SEND)
    context_id, columns = _conversation(delegation, executor)
    columns |= {"executor": executor, "connection": executor.connection, "holder_id": holder.ID}
    writer.apply(delegation, Claim(context_id), **columns)
    transaction.on_commit(partial(calls.send, executor, _first_call(delegation, executor)))
    return executor


def _lost_authority(delegation: Delegation) -> str:
    """Covers a task that was queued just as its sender or its agent was being removed."""
    if not _sender_in_room.rows(id=delegation.pk):
        return "sender_lost_access"
    if delegation.agent.removed_at:
        return "agent_removed"
    is_shared = _shared_agent.rows(id=delegation.agent_id, member=delegation.sender_id)
    return "" if is_shared else "agent_unshared"


def _conversation(delegation: Delegation, executor: Executor) -> tuple[str, dict[str, Any]]:
    """The context to send in, and the ids of the tasks that it has had."""
    same_endpoint = delegation.connection_id == executor.connection_id
    if delegation.generation > 1 and delegation.context_id and same_endpoint:
        return delegation.context_id, {}
    earlier = delegation.follows
    # A requeued follow-up tries again only if its context was not what refused it.
    may_continue = delegation.generation == 1 and (delegation.context_id or not delegation.attempt)
    if earlier and may_continue and _can_continue(delegation, earlier, executor):
        shared = Delegation.objects.filter(context_id=earlier.context_id, room=earlier.room_id)
        past = {pk for ids in shared.values_list("past_task_ids", flat=True) for pk in ids}
        return earlier.context_id, {"past_task_ids": sorted(past)}
    return f"ab-{uuid4().hex}", {"past_task_ids": []}


def _can_continue(delegation: Delegation, earlier: Delegation, executor: Executor) -> bool:
    """Hermes gives a late reply to the oldest waiting task of its context, so it must be idle."""
    others = Delegation.objects.filter(context_id=earlier.context_id, executor=executor)
    return (
        executor.kind != ExecutorKind.RUNNER
        and earlier.state == State.ANSWERED
        and earlier.connection_id == executor.connection_id
        and (earlier.sender_id, earlier.space_id) == (delegation.sender_id, delegation.space_id)
        and not others.exclude(state=State.ANSWERED).exclude(pk=delegation.pk).exists()
    )


def _first_call(delegation: Delegation, executor: Executor) -> Call:
    if executor.kind == ExecutorKind.RUNNER:
        assignments.reserve(delegation, executor)
        return calls.call_for(delegation)
    token = tokens.mint(delegation, "dlt")[0] if executor.kind == ExecutorKind.A2A else None
    return replace(calls.call_for(delegation), text=brief.task_text(delegation, token))
