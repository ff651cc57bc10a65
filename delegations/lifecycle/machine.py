"""The lifecycle as one pure function: a status and a cause give the next status, or nothing."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from delegations.executors.observations import Observation, Seen, Source
from delegations.lifecycle.states import FINAL, IN_FLIGHT, TASK_NOT_FOUND, UNCONFIRMED, State, Stop


@dataclass(frozen=True)
class Status:
    """The columns of a delegation that only this function may change."""

    state: str = State.QUEUED
    note: str = ""
    stop: str = ""
    generation: int = 1
    attempt: int = 0
    holds_slot: bool = False
    has_arrived: bool = False
    context_id: str = ""
    task_id: str = ""
    resumed_task_id: str = ""
    question_message_id: str = ""


@dataclass(frozen=True)
class Claim:
    context_id: str


@dataclass(frozen=True)
class Observed:
    attempt: int
    source: Source
    observation: Observation


@dataclass(frozen=True)
class TokenUsed:
    attempt: int


@dataclass(frozen=True)
class LeaseExpired:
    attempt: int


@dataclass(frozen=True)
class Cancel:
    reason: str = ""


class Command(Enum):
    ANSWER = auto()
    RELEASE = auto()


Cause = Claim | Observed | TokenUsed | LeaseExpired | Cancel | Command


def advance(status: Status, cause: Cause, *, can_resume: bool = True) -> Status:
    """Returns `status` itself for a cause that is late, repeated or beside the point."""
    state = status.state
    match cause:
        case Claim(context_id) if state == State.QUEUED:
            return replace(
                status,
                state=State.SENDING,
                note="",
                attempt=status.attempt + 1,
                holds_slot=True,
                context_id=context_id,
            )
        case Observed(status.attempt, _, observation) if state == State.CANCELED:
            return _after_cancel(status, cause.source, observation)
        case Observed(status.attempt, source, observation) if state in IN_FLIGHT:
            return _observe(status, source, observation, can_resume)
        case TokenUsed(status.attempt) if token_use_is_news(state, status.note):
            return _running(status)
        case LeaseExpired(status.attempt) if state == State.SENDING:
            return replace(status, state=State.DELIVERY_UNCERTAIN, note="no_reply")
        case Cancel(reason) if state not in FINAL:
            return _cancel(status, reason)
        case Command.ANSWER if state == State.NEEDS_INPUT:
            return replace(
                status,
                state=State.QUEUED,
                note="",
                generation=status.generation + 1,
                has_arrived=False,
                task_id="",
            )
        case Command.RELEASE if state == State.CANCELED and status.holds_slot:
            return replace(status, stop=Stop.RELEASED, holds_slot=False)
    return status


def token_use_is_news(state: str, note: str) -> bool:
    """A call proves that the task arrived and is not lost. It cannot prove that checks work."""
    return state in UNCONFIRMED or (state == State.RECHECKING and note == TASK_NOT_FOUND)


def _running(status: Status) -> Status:
    # Once it works again, any question is a new one.
    return replace(status, state=State.RUNNING, note="", has_arrived=True, question_message_id="")


def _with_ids(status: Status, seen: Observation) -> Status:
    return replace(
        status,
        task_id=status.task_id or seen.task_id,
        context_id=seen.context_id or status.context_id,
    )


def _observe(status: Status, source: Source, seen: Observation, can_resume: bool) -> Status:
    status = _with_ids(status, seen)
    ended = replace(status, holds_slot=False, note=seen.code, has_arrived=True)
    match seen.seen:
        case Seen.NOT_DELIVERED if source is Source.SEND and not status.has_arrived:
            return _requeued(status, seen)
        case Seen.WORKING:
            return _running(status)
        case Seen.QUESTION if not can_resume:
            return replace(ended, state=State.FAILED, note="clarification_unsupported")
        case Seen.QUESTION if _is_new_question(status, source, seen):
            return replace(
                ended,
                state=State.NEEDS_INPUT,
                resumed_task_id=status.task_id if seen.resumable else "",
                question_message_id=seen.message_id or "none",
            )
        case Seen.RESULT:
            return replace(ended, state=State.ANSWERED)
        case Seen.FAILED:
            stop = Stop.MAY_BE_RUNNING if seen.may_be_running else ""
            return replace(ended, state=State.FAILED, stop=stop)
        case Seen.CANCELED:
            return replace(ended, state=State.CANCELED, note="canceled_by_agent", stop=_stop(seen))
        case Seen.NOT_FOUND:
            return replace(status, state=State.RECHECKING, note=TASK_NOT_FOUND, has_arrived=True)
        case Seen.OUTCOME_UNKNOWN | Seen.UNREACHABLE | Seen.NOT_DELIVERED:
            return _unconfirmed(status, source, seen)
    return status


def _requeued(status: Status, seen: Observation) -> Status:
    status = replace(status, state=State.QUEUED, note="", holds_slot=False, task_id="")
    if seen.code == "context_ended":
        return replace(status, context_id="", resumed_task_id="")
    return status


def _is_new_question(status: Status, source: Source, seen: Observation) -> bool:
    """A continued task shows the question that was answered until the answer reaches it."""
    return (
        source is not Source.CHECK
        or seen.task_id != status.resumed_task_id
        or (seen.message_id or "none") != status.question_message_id
    )


def _unconfirmed(status: Status, source: Source, seen: Observation) -> Status:
    note = seen.code if seen.seen is Seen.UNREACHABLE else "no_reply"
    if status.has_arrived:
        # A cut call says nothing about a task that is known to run; the next check will.
        if source is Source.SEND:
            return status
        return replace(status, state=State.RECHECKING, note=note)
    if status.state == State.SENDING and source is not Source.SEND:
        return status
    return replace(status, state=State.DELIVERY_UNCERTAIN, note=note)


def _cancel(status: Status, reason: str) -> Status:
    canceled = replace(status, state=State.CANCELED, note=reason)
    if status.holds_slot and status.note != TASK_NOT_FOUND:
        return replace(canceled, stop=Stop.REQUESTED)
    return replace(canceled, stop=Stop.NOT_RUNNING, holds_slot=False)


def _stop(seen: Observation) -> Stop:
    return Stop.MAY_BE_RUNNING if seen.may_be_running else Stop.STOPPED


def _after_cancel(status: Status, source: Source, seen: Observation) -> Status:
    """The outcome is settled; all that is left to learn is whether the agent stopped."""
    if not status.holds_slot:
        return status
    status = _with_ids(status, seen)
    freed = replace(status, holds_slot=False)
    match seen.seen:
        case Seen.NOT_DELIVERED if source is Source.SEND:
            return replace(freed, stop=Stop.NOT_RUNNING)
        case Seen.NOT_FOUND:
            return replace(freed, stop=Stop.NOT_RUNNING)
        case Seen.CANNOT_CANCEL:
            return replace(freed, stop=Stop.MAY_BE_RUNNING)
        case Seen.RESULT | Seen.QUESTION | Seen.FAILED | Seen.CANCELED:
            return replace(freed, stop=_stop(seen))
        case Seen.WORKING:
            return replace(status, has_arrived=True)
    return status
