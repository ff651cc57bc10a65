"""What the lifecycle and a transport say to each other."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Protocol, Self
from uuid import UUID

from delegations.executors.models import Connection


class Seen(StrEnum):
    NOT_DELIVERED = "not_delivered"  # proof that nothing ran
    OUTCOME_UNKNOWN = "outcome_unknown"
    WORKING = "working"
    QUESTION = "question"
    RESULT = "result"
    FAILED = "failed"
    CANCELED = "canceled"
    CANNOT_CANCEL = "cannot_cancel"
    NOT_FOUND = "not_found"
    UNREACHABLE = "unreachable"


class Source(StrEnum):
    SEND = "send"  # this attempt's own sender
    CHECK = "check"
    CALLBACK = "callback"


@dataclass(frozen=True)
class ResultFile:
    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Observation:
    seen: Seen
    # The result, the question, or the reason in words that a member can act on.
    text: str = ""
    code: str = ""
    task_id: str = ""
    context_id: str = ""
    # Tells a new question from one that was already answered.
    message_id: str = ""
    # The peer can continue this very task once its question is answered.
    resumable: bool = False
    # The peer gave up on the task, but its agent may not have.
    may_be_running: bool = False
    files: tuple[ResultFile, ...] = ()

    def without_bearer(self, connection: Connection) -> Self:
        return replace(self, text=connection.without_bearer(self.text))


@dataclass(frozen=True)
class Call:
    """One send attempt, with all that a transport needs to make it or to ask about it.

    Attempts count on across generations, so `attempt` names the generation too.
    """

    delegation_id: UUID
    attempt: int
    context_id: str
    text: str = field(default="", repr=False)
    task_id: str = ""
    # The task that this attempt continues, and the others that its context has had.
    resumed_task_id: str = ""
    past_task_ids: frozenset[str] = frozenset()
    continues_context: bool = False
    has_arrived: bool = False
    is_held: bool = False
    wants_cancel: bool = False
    # A member asked for this check, so it may use the budget's reserve.
    is_urgent: bool = False
    age_seconds: float = 0
    # Pooled tasks only.
    envelope: dict[str, Any] | None = None
    control_credential: str = field(default="", repr=False)
    # The runner was given its permit, so it had journaled the task.
    is_started: bool = False


class OverBudget(Exception):
    """The executor has had its requests for this minute."""


Report = Callable[[Call, Observation], Awaitable[None]]
# Takes one request from the budget (`True` for an urgent one), or raises OverBudget.
Spend = Callable[[bool], Awaitable[None]]


class Transport(Protocol):
    async def send(self, call: Call) -> Observation:
        """Its request is already paid for. It may wait for as long as the task runs."""

    async def check(self, calls: Sequence[Call], report: Report) -> None:
        """Asks after each call, or cancels it. It never starts work that may have started."""

    def can_follow(self, observation: Observation) -> bool: ...

    async def follow(self, call: Call, report: Report) -> None:
        """Waits for a running task to end, where `can_follow` allows."""

    async def is_up(self) -> bool:
        """A harmless request that costs no budget."""
