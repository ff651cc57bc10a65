"""What a transition tells people: Room events, Inbox items and webhooks."""

from typing import Any

from artifactbridge.inbox import actions as inbox
from artifactbridge.inbox import webhooks
from artifactbridge.inbox.models import Kind
from delegations.executors.observations import Observation, Seen
from delegations.lifecycle.machine import Cause, Observed, Status
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.states import TASK_NOT_FOUND, State
from rooms import files
from rooms.events import Author, append_event
from rooms.models import AuthorKind, Event, EventType

ANNOUNCED_STATES = {State.NEEDS_INPUT, State.ANSWERED, State.FAILED, State.CANCELED}
POOLED_QUESTION = (
    "The agent needs an answer, and a pooled task cannot resume. "
    "Send a new request that includes your answer."
)
AUTH_REQUIRED = (
    "The agent needs to be authorised before it can go on. Do that on its side, then answer "
    "here. Do not paste a secret into the Room."
)


def agent_author(delegation: Delegation) -> Author:
    return Author(AuthorKind.AGENT, delegation.agent.name)


def announce(delegation: Delegation, before: Status, cause: Cause) -> dict[str, Any]:
    """Returns the delegation's columns that point to the events it posted."""
    if before.state == State.NEEDS_INPUT or before.note == TASK_NOT_FOUND:
        inbox.resolve(delegation.inbox_subject)
    if delegation.is_lost:
        _notify(delegation, Kind.LOST, "lost your task", delegation.request)
        emit(delegation, "task.lost")
    if delegation.state == before.state or delegation.state not in ANNOUNCED_STATES:
        return {}
    emit(delegation, f"task.{delegation.state}")
    return _post_reply(delegation, cause.observation) if isinstance(cause, Observed) else {}


def emit(delegation: Delegation, type: str) -> None:
    webhooks.emit(
        workspace_id=delegation.workspace_id,
        type=type,
        data={
            "delegation_id": delegation.pk,
            "room_id": delegation.room_id,
            "agent_id": delegation.agent_id,
            "state": delegation.state,
            "note": delegation.note or None,
        },
        audience=delegation.room.audience_id,
    )


def _post_reply(delegation: Delegation, seen: Observation) -> dict[str, Any]:
    if seen.seen is Seen.RESULT:
        links = [
            files.markdown_for(files.store_file(delegation.room, file.name, file.content))
            for file in seen.files
        ]
        body = "\n\n".join(filter(None, [seen.text, *links]))
        result = _post(delegation, EventType.TASK_RESULT, body)
        _notify(delegation, Kind.RESULT, "finished your task", result)
        return {"outcome": result}
    if delegation.state == State.NEEDS_INPUT:
        preface = AUTH_REQUIRED if seen.code == "auth_required" else ""
        body = f"{preface}\n\n{seen.text}".strip() or "The agent needs input but asked nothing."
        question = _post(delegation, EventType.QUESTION, body)
        _notify(delegation, Kind.QUESTION, "has a question", question)
        return {"question": question, "exchange": [*delegation.exchange, str(question.pk)]}
    if delegation.state == State.FAILED:
        columns, reason = {}, seen.text or "The agent gave no reason."
        if seen.seen is Seen.QUESTION:
            reason = POOLED_QUESTION
            if seen.text:
                columns["question"] = _post(delegation, EventType.QUESTION, seen.text)
        failure = _post(delegation, EventType.FAILURE, reason)
        _notify(delegation, Kind.FAILURE, "could not finish your task", failure)
        return columns | {"outcome": failure}
    return {}


def _post(delegation: Delegation, type: str, body: str) -> Event:
    return append_event(
        delegation.room,
        type,
        agent_author(delegation),
        body,
        delegation_id=delegation.pk,
        in_reply_to_id=delegation.request_id,
    )


def _notify(delegation: Delegation, kind: str, news: str, event: Event) -> None:
    inbox.notify(
        member_ids=[delegation.sender_id],
        kind=kind,
        title=f"{delegation.agent.name} {news} in {delegation.room.title}",
        url=(delegation if kind == Kind.LOST else event).get_absolute_url(),
        subject=delegation.inbox_subject,
        audience=delegation.room.audience_id,
        body=event.body,
        source_id=event.pk,
    )
