"""What a task's token may do right now. One query, on every request; nothing is cached."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import BooleanField, CharField, ExpressionWrapper, Q, QuerySet
from django.utils import timezone

from artifactbridge.core.compiled import Compiled, Param, Params
from artifactbridge.core.errors import Forbidden, Refusal, Unauthorized
from artifactbridge.core.gathering import Gathered
from artifactbridge.core.secrets import hash_token
from artifactbridge.workspaces.models import Member
from delegations.lifecycle.access import sender_has_room
from delegations.lifecycle.machine import token_use_is_news
from delegations.lifecycle.models import Delegation, TaskToken
from delegations.lifecycle.states import IN_FLIGHT

REFUSALS = {
    "credential_revoked": "This task's access was revoked. Stop working on it.",
    "credential_expired": "This token has expired. Renew it and call again.",
    "generation_stale": "This task has moved on. Use the token in its latest message.",
    "service_disabled": "This agent is paused or was removed.",
    "room_closed": "The task's Room is closed.",
    "delegation_not_active": "This task is no longer active.",
}
UNKNOWN = "The agent credential or the delegation token is missing or not valid."


class Standing(NamedTuple):
    delegation_id: UUID
    room_id: UUID
    token_generation: int
    revoked_as: str
    expires_at: datetime
    generation: int
    attempt: int
    state: str
    note: str
    credential_hash: str | None
    has_space: bool
    agent_is_off: bool
    room_is_closed: bool
    sender_has_room: bool

    @property
    def use_is_news(self) -> bool:
        return token_use_is_news(self.state, self.note)


def _whether(condition: Q) -> "ExpressionWrapper[Q]":
    return ExpressionWrapper(condition, BooleanField())


def _standings_of(**tokens: Param) -> "QuerySet[TaskToken, Any]":
    return TaskToken.objects.filter(**tokens).values_list(
        "pk",
        "delegation",
        "delegation__room",
        "generation",
        "revoked_as",
        "expires_at",
        "delegation__generation",
        "delegation__attempt",
        "delegation__state",
        "delegation__note",
        "delegation__agent__credential_hash",
        _whether(Q(delegation__space__isnull=False)),
        _whether(
            Q(delegation__agent__is_paused=True) | Q(delegation__agent__removed_at__isnull=False)
        ),
        _whether(Q(delegation__room__closed_at__isnull=False)),
        _whether(sender_has_room("delegation__")),
    )


_one = Compiled(lambda: _standings_of(pk=Param("token_hash", CharField())))
_several = Compiled(lambda: _standings_of(pk__in=Params("token_hashes")))
_delegation = Compiled(
    lambda: Delegation.objects.filter(pk=Param("id")).select_related(
        "agent__executor", "room", "request", "sender__user", "sender__workspace"
    )
)
_gathered: Gathered[str, Standing] = Gathered(
    "standings",
    lambda hashes: {row[0]: Standing(*row[1:]) for row in _several.rows(token_hashes=hashes)},
)


@dataclass(frozen=True)
class Authority:
    """A request's claim to act for a task, with the facts as they were read for it."""

    token_hash: str
    # None for a pooled task, whose one credential is its token.
    credential_hash: str | None
    standing: Standing

    @property
    def delegation_id(self) -> UUID:
        return self.standing.delegation_id

    @cached_property
    def delegation(self) -> Delegation:
        return _delegation.get(id=self.delegation_id)

    @property
    def sender(self) -> Member:
        """Whose access the task borrows."""
        return self.delegation.sender

    def refusal(self, *, may_be_expired: bool = False) -> Refusal | None:
        if self.credential_hash != self.standing.credential_hash:
            return Unauthorized(UNKNOWN)
        code = _refusal_code(self.standing, may_be_expired)
        return Forbidden(REFUSALS[code], code=code) if code else None

    def recheck(self) -> None:
        """Call it under the Room's lock: a write then commits before a cancel, or not at all."""
        current = _read(self.token_hash, self.credential_hash)
        if refusal := current.refusal(may_be_expired=True):
            raise refusal


def identify(bearer: str, delegation_token: str) -> Authority:
    """Finds the task that the secrets name. Ask the result for its `refusal` before acting."""
    return _read(*_hashes(bearer, delegation_token))


async def identify_on_loop(bearer: str, delegation_token: str) -> Authority:
    """As `identify`, in a query that it shares with the requests that wait beside it."""
    token_hash, credential_hash = _hashes(bearer, delegation_token)
    if standing := await _gathered.get(token_hash):
        return Authority(token_hash, credential_hash, standing)
    raise Unauthorized(UNKNOWN)


def _hashes(bearer: str, delegation_token: str) -> tuple[str, str | None]:
    if bearer.startswith("dlc_"):
        return hash_token(bearer), None
    if not delegation_token.startswith("dlt_"):
        raise Unauthorized(UNKNOWN)
    return hash_token(delegation_token), hash_token(bearer)


def may_act(delegation_id: UUID) -> bool:
    """Whether the task has authority now, for a caller who has proved their claim another way."""
    live = TaskToken.objects.filter(delegation=delegation_id, revoked_as="")
    return any(
        not _refusal_code(_read(token_hash, None).standing, may_be_expired=True)
        for token_hash in live.values_list("pk", flat=True)
    )


def _read(token_hash: str, credential_hash: str | None) -> Authority:
    for row in _one.rows(token_hash=token_hash):
        return Authority(token_hash, credential_hash, Standing(*row[1:]))
    raise Unauthorized(UNKNOWN)


def _refusal_code(standing: Standing, may_be_expired: bool) -> str:
    if standing.token_generation != standing.generation:
        return "generation_stale"
    if standing.revoked_as:
        return standing.revoked_as
    if not standing.sender_has_room:
        return "credential_revoked"
    if not may_be_expired and standing.expires_at <= timezone.now():
        return "credential_expired"
    if standing.agent_is_off:
        return "service_disabled"
    if standing.room_is_closed:
        return "room_closed"
    return "" if standing.state in IN_FLIGHT else "delegation_not_active"
