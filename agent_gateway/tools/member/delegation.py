"""Handing work to an agent, and following it."""

from collections.abc import Callable
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from agent_gateway.mcp.tools import Json, NotYet
from agent_gateway.tools.member.base import (
    MAX_WAIT,
    Arguments,
    Paged,
    PersonalAgent,
    Timeout,
    Write,
    member_tool,
    write_once,
)
from agent_gateway.tools.member.paging import page
from artifactbridge.core.secrets import mask_tokens
from artifactbridge.workspaces.models import Member
from delegations.lifecycle import actions, serializers, starting
from delegations.lifecycle.access import access_delegation, oversee_delegation
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.scope import TaskScope
from delegations.lifecycle.states import FINAL, State

TaskText = Annotated[str, Meta(description="The whole request, in Markdown.")]
TASK_PREVIEW = 200


def _shown(member: Member, delegation: Delegation) -> Json:
    """Without the many fields that are empty, which would only fill a model's context."""
    [described] = serializers.describe(member, [delegation])
    return {name: value for name, value in described.items() if value not in (None, [])}


def _show(member: Member, delegation_id: UUID) -> Json:
    delegation, is_visible = oversee_delegation(member, delegation_id)
    return _shown(member, delegation) if is_visible else serializers.outline(delegation)


def _start(caller: PersonalAgent, arguments: Write, start: Callable[[], Delegation]) -> Json:
    receipt = write_once(caller, arguments, lambda: {"id": start().pk})
    return receipt | _show(caller.member, receipt["id"])


def _delegate(
    caller: PersonalAgent, arguments: "Delegate | Send", agent_id: UUID, scope: TaskScope
) -> Json:
    return _start(
        caller,
        arguments,
        lambda: starting.delegate(
            member=caller.member,
            room_id=arguments.room_id,
            agent_id=agent_id,
            task=mask_tokens(arguments.task),
            scope=scope,
            origin=caller.origin,
        ),
    )


class Delegate(Write):
    room_id: UUID
    gateway_service_id: UUID
    task: TaskText
    space_id: Annotated[UUID | None, Meta(description="A Space that the agent may read.")] = None
    document_ids: Annotated[list[UUID], Meta(description="Documents that it may read.")] = []
    writable_document_ids: Annotated[
        list[UUID], Meta(description="Documents that it may read and propose changes to.")
    ] = []
    destination_folder_id: Annotated[
        UUID | None, Meta(description="The folder for documents that it creates.")
    ] = None


@member_tool(read_only=False)
def delegate_to_gateway_service(caller: PersonalAgent, arguments: Delegate) -> Json:
    """Post a task in a Room and hand it to one agent, which can read that Room and what you grant
    here, but not your conversation. Returns at once: pass the `id` to
    artifactbridge_wait_for_gateway_delegation. Give an `idempotency_key`, or a call that your
    client retries starts a second task."""
    scope = TaskScope(
        arguments.space_id,
        arguments.document_ids,
        arguments.writable_document_ids,
        arguments.destination_folder_id,
    )
    return _delegate(caller, arguments, arguments.gateway_service_id, scope)


class Send(Write):
    room_id: UUID
    agent_id: UUID
    task: TaskText


@member_tool(read_only=False)
def send_agent_task(caller: PersonalAgent, arguments: Send) -> Json:
    """Hand a task to an agent with nothing more to grant, such as a `pooled` one, which has its
    own Space. Otherwise the same as artifactbridge_delegate_to_gateway_service."""
    return _delegate(caller, arguments, arguments.agent_id, starting.NO_SCOPE)


class OneTask(Arguments):
    delegation_id: UUID


@member_tool()
def get_gateway_delegation(caller: PersonalAgent, arguments: OneTask) -> Json:
    """Read a task as it is now: its `state`, and its `result`, `question` or `failure`."""
    return _show(caller.member, arguments.delegation_id)


class Wait(OneTask):
    timeout_seconds: Timeout = MAX_WAIT


@member_tool()
def wait_for_gateway_delegation(caller: PersonalAgent, arguments: Wait) -> Json:
    """Wait until a task is answered, failed, canceled or needs input, and return it with its
    `result`, `failure` or `question`. `timed_out` means that it is still under way: call again,
    unless its `next_step` is for a person."""
    delegation = access_delegation(caller.member, arguments.delegation_id)
    shown = _shown(caller.member, delegation)
    if delegation.state in {*FINAL, State.NEEDS_INPUT}:
        return shown | {"timed_out": False}
    seconds = min(arguments.timeout_seconds, MAX_WAIT)
    raise NotYet(shown | {"timed_out": True}, topic=delegation.room_id, seconds=seconds)


class ListTasks(Paged):
    room_id: UUID | None = None
    gateway_service_id: UUID | None = None
    state: Literal["any", "open", "needs_input", "answered", "failed", "canceled"] = "any"
    mine: Annotated[bool, Meta(description="Only those sent by you or your member.")] = False


def task_summaries(member: Member, arguments: ListTasks) -> Json:
    filters = {
        "room": arguments.room_id,
        "agent": arguments.gateway_service_id,
        "sender": member.pk if arguments.mine else None,
        "state": None if arguments.state in {"any", "open"} else arguments.state,
    }
    tasks = Delegation.objects.visible_to(member)
    tasks = tasks.open() if arguments.state == "open" else tasks
    tasks = tasks.filter(**{name: value for name, value in filters.items() if value})
    tasks = tasks.select_related("agent", "sender__user", "request")
    found, cursor = page(tasks, "created_at", arguments)
    summaries = [
        serializers.outline(task)
        | {
            "task": task.request.body[:TASK_PREVIEW],
            "agent": {"id": task.agent_id, "name": task.agent.name},
            "room_id": task.room_id,
        }
        for task in found
    ]
    return {"delegations": summaries, "next_cursor": cursor}


@member_tool()
def list_gateway_delegations(caller: PersonalAgent, arguments: ListTasks) -> Json:
    """List tasks, newest first, each with the start of its request. For a result or a question, use
    artifactbridge_get_gateway_delegation."""
    return task_summaries(caller.member, arguments)


class Answer(Write):
    delegation_id: UUID
    body: str


@member_tool(read_only=False)
def answer_gateway_delegation(caller: PersonalAgent, arguments: Answer) -> Json:
    """Answer the question of a task that needs input. The task then carries on."""

    def answer() -> Json:
        actions.answer(
            member=caller.member,
            delegation_id=arguments.delegation_id,
            body=mask_tokens(arguments.body),
            origin=caller.origin,
        )
        return {}

    return write_once(caller, arguments, answer) | _show(caller.member, arguments.delegation_id)


class FollowUp(Write):
    delegation_id: UUID
    task: TaskText


@member_tool(read_only=False)
def follow_up_gateway_delegation(caller: PersonalAgent, arguments: FollowUp) -> Json:
    """Start a new task that builds on a finished one. The same agent gets the same grants, and
    sees the earlier request and result."""
    return _start(
        caller,
        arguments,
        lambda: starting.follow_up(
            member=caller.member,
            delegation_id=arguments.delegation_id,
            body=mask_tokens(arguments.task),
            origin=caller.origin,
        ),
    )


@member_tool(read_only=False)
def cancel_gateway_delegation(caller: PersonalAgent, arguments: OneTask) -> Json:
    """Cancel a task. The agent loses its access at once; `stop` says whether it is known to have
    stopped. For the task's sender, the Room's owner or an admin."""
    actions.cancel(member=caller.member, delegation_id=arguments.delegation_id)
    return _show(caller.member, arguments.delegation_id)


@member_tool(read_only=False)
def reconcile_gateway_delegation(caller: PersonalAgent, arguments: OneTask) -> Json:
    """Have the agent asked now about a task that is `delivery_uncertain` or `rechecking`. It never
    sends the task again. The check runs in the background, so read the task again afterwards."""
    actions.reconcile(member=caller.member, delegation_id=arguments.delegation_id)
    return _show(caller.member, arguments.delegation_id)


TOOLS = [
    delegate_to_gateway_service,
    send_agent_task,
    wait_for_gateway_delegation,
    get_gateway_delegation,
    list_gateway_delegations,
    answer_gateway_delegation,
    follow_up_gateway_delegation,
    cancel_gateway_delegation,
    reconcile_gateway_delegation,
]
