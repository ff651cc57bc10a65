"""A member's message, and the tasks that its mentions start or answer."""

from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction

from artifactbridge.inbox import actions as inbox
from artifactbridge.inbox.models import Kind
from artifactbridge.workspaces.audiences import members_of
from artifactbridge.workspaces.models import Member
from delegations.executors.access import mentionable_agents
from delegations.executors.models import Agent
from delegations.executors.names import fold
from delegations.lifecycle import writer
from delegations.lifecycle.actions import resume
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.origins import IN_PERSON, Origin
from delegations.lifecycle.scope import TaskScope, check_scope
from delegations.lifecycle.starting import NO_SCOPE, checked_message, start_task
from delegations.lifecycle.states import State
from delegations.triggers.mentions import mentioned, might_mention
from rooms.access import access_open_room
from rooms.events import append_event
from rooms.models import AuthorKind, Event, EventType, Room


@dataclass(frozen=True)
class Plan:
    """What sending a message would do."""

    starts: list[Agent] = field(default_factory=list)
    answers: list[Delegation] = field(default_factory=list)
    notifies: list[UUID] = field(default_factory=list)


@dataclass(frozen=True)
class Posted:
    event: Event
    delegations: list[Delegation]


def plan_message(member: Member, room: Room, body: str, *, answers_questions: bool) -> Plan:
    if not might_mention(body):
        return Plan()
    agents = {a.name_key: a for a in mentionable_agents(member).select_related("executor")}
    people: dict[str, list[UUID]] = {}
    for member_id, name in members_of(room.audience).values_list("pk", "user__name"):
        people.setdefault(fold(name), []).append(member_id)
    keys = mentioned(body, agents.keys() | people.keys())
    named = [agents[key] for key in keys if key in agents]
    asking: dict[UUID, Delegation] = {}
    if named and answers_questions:
        waiting = room.delegations.open().filter(state=State.NEEDS_INPUT, agent__in=named)
        # Of several questions from one agent, the latest is the one in view.
        latest_last = waiting.select_related("agent", "question").order_by("question__seq")
        asking = {delegation.agent_id: delegation for delegation in latest_last}
    return Plan(
        starts=[agent for agent in named if agent.pk not in asking],
        answers=list(asking.values()),
        notifies=[pk for key in keys for pk in people.get(key, []) if pk != member.pk],
    )


@transaction.atomic
def post_message(
    *,
    member: Member,
    room_id: UUID,
    body: str,
    scope: TaskScope = NO_SCOPE,
    answers_questions: bool = False,
    origin: Origin = IN_PERSON,
) -> Posted:
    """Only a person's own message starts or answers tasks; one from their tools never does."""
    body = checked_message(body)
    room = access_open_room(member, room_id)
    plan = plan_message(member, room, body, answers_questions=answers_questions)
    if origin.kind != AuthorKind.MEMBER:
        plan = Plan(notifies=plan.notifies)
    if plan.starts:
        check_scope(member, scope, plan.starts)
    asked = plan.answers[0] if plan.answers else None
    event = append_event(
        room,
        EventType.ANSWER if asked else EventType.MESSAGE,
        origin.author(member),
        body,
        delegation_id=asked.pk if asked else None,
        in_reply_to_id=asked.question_id if asked else None,
    )
    resumed = [writer.lock_delegation(room, delegation.pk) for delegation in plan.answers]
    for delegation in resumed:
        resume(delegation, event, member)
    started = [start_task(member, room, agent, event, scope, origin) for agent in plan.starts]
    inbox.notify(
        member_ids=plan.notifies,
        kind=Kind.MENTION,
        title=f"{event.author_name} mentioned you in {room.title}",
        url=event.get_absolute_url(),
        subject=f"room:{room.pk}",
        audience=room.audience_id,
        body=body,
        source_id=event.pk,
    )
    return Posted(event, resumed + started)
