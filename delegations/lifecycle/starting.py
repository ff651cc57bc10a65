"""Actions that create a delegation."""

from dataclasses import replace
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction

from artifactbridge.core.compiled import insert
from artifactbridge.core.errors import Conflict, Forbidden
from artifactbridge.core.text import checked_text
from artifactbridge.inbox import actions as inbox
from artifactbridge.workspaces.models import Member
from delegations.executors.access import access_agent
from delegations.executors.models import Agent, ExecutorKind
from delegations.lifecycle import announcements, queue, writer
from delegations.lifecycle.access import access_delegation, require_control
from delegations.lifecycle.machine import Cancel
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.origins import IN_PERSON, Origin, check_quota
from delegations.lifecycle.scope import TaskScope, check_scope
from delegations.lifecycle.states import State
from rooms.access import access_open_room, may_delegate
from rooms.events import MAX_MESSAGE_LENGTH, append_event
from rooms.models import Event, EventType, Room

NO_SCOPE = TaskScope()
RESENDABLE = {State.DELIVERY_UNCERTAIN, State.RECHECKING, State.FAILED, State.CANCELED}


def checked_message(body: str) -> str:
    return checked_text(body, "The message", limit=MAX_MESSAGE_LENGTH)


def start_task(
    member: Member,
    room: Room,
    agent: Agent,
    request: Event,
    scope: TaskScope,
    origin: Origin,
    **links: Any,
) -> Delegation:
    """Queues a task for a message. The caller has locked the open Room and checked the scope."""
    if not may_delegate(member, room):
        raise Forbidden(
            "In this private Room only the owner can hand work to an agent.",
            code="delegation_not_allowed",
        )
    check_quota(member, origin)
    if agent.kind != ExecutorKind.A2A:
        scope = replace(scope, space_id=agent.space_id)
    delegation_id = uuid4()
    card = append_event(
        room,
        EventType.TASK_DELEGATED,
        origin.author(member),
        delegation_id=delegation_id,
        in_reply_to_id=request.pk,
        data={"agent_id": str(agent.pk), "agent_name": agent.name},
    )
    delegation = Delegation(
        id=delegation_id,
        workspace_id=room.workspace_id,
        room=room,
        agent=agent,
        sender=member,
        origin_id=origin.id,
        request=request,
        card=card,
        executor_id=agent.executor_id,
        room_space_id=room.space_id if agent.is_pooled else None,
        **scope.columns(),
        **links,
    )
    delegation.queue_rank = queue.rank(delegation)
    insert(delegation)
    writer.record_transition(
        delegation, delegation.label, f"{card.author_name} asked {agent.name}."
    )
    announcements.emit(delegation, "task.queued")
    queue.wake(delegation)
    return delegation


@transaction.atomic
def delegate(
    *,
    member: Member,
    room_id: UUID,
    agent_id: UUID,
    task: str,
    scope: TaskScope = NO_SCOPE,
    origin: Origin = IN_PERSON,
) -> Delegation:
    """Posts the task as a message and hands it to this one agent, whatever it mentions."""
    room, agent = access_open_room(member, room_id), access_agent(member, agent_id)
    check_scope(member, scope, [agent])
    request = append_event(room, EventType.MESSAGE, origin.author(member), checked_message(task))
    return start_task(member, room, agent, request, scope, origin)


@transaction.atomic
def follow_up(
    *, member: Member, delegation_id: UUID, body: str, origin: Origin = IN_PERSON
) -> Delegation:
    earlier = access_delegation(member, delegation_id)
    room, agent = access_open_room(member, earlier.room_id), access_agent(member, earlier.agent_id)
    if not earlier.is_finished:
        raise Conflict("This task has not finished yet.", code="delegation_not_finished")
    request = append_event(
        room,
        EventType.MESSAGE,
        origin.author(member),
        checked_message(body),
        in_reply_to_id=earlier.outcome_id or earlier.card_id,
    )
    inbox.resolve(earlier.inbox_subject)
    scope = TaskScope.after(earlier)
    return start_task(member, room, agent, request, scope, origin, follows=earlier)


@transaction.atomic
def send_again(*, member: Member, delegation_id: UUID, origin: Origin = IN_PERSON) -> Delegation:
    """Cancels the task if it is still open and starts its request anew. Asking twice starts one."""
    room = access_open_room(member, access_delegation(member, delegation_id).room_id)
    earlier = writer.lock_delegation(room, delegation_id)
    require_control(member, earlier)
    if replacement := Delegation.objects.filter(replaces=earlier).first():
        return replacement
    if earlier.state not in RESENDABLE:
        raise Conflict(
            f"A task that is {earlier.label} cannot be sent again.", code="not_resendable"
        )
    if earlier.request.erased_at:
        raise Conflict("This task's request was erased. Write a new one.", code="request_erased")
    agent = access_agent(member, earlier.agent_id)
    writer.apply(earlier, Cancel(), actor=member)
    inbox.resolve(earlier.inbox_subject)
    answered = earlier.exchange[: len(earlier.exchange) // 2 * 2]
    links = {"replaces": earlier, "follows_id": earlier.follows_id, "exchange": answered}
    return start_task(
        member, room, agent, earlier.request, TaskScope.after(earlier), origin, **links
    )
