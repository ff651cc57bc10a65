"""An agent's tool calls, as steps of the timeline and as live progress on the card."""

import atexit
import logging
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.utils import timezone

from artifactbridge.core.compiled import insert, insert_many, update
from artifactbridge.core.errors import Refusal, TooMany
from artifactbridge.core.text import scrubbed
from artifactbridge.core.threads import DATABASE_DOWN, reconnecting
from delegations.executors.models import Agent
from delegations.lifecycle import writer
from delegations.lifecycle.authority import Authority
from delegations.lifecycle.machine import TokenUsed
from delegations.lifecycle.models import Delegation, Step
from rooms.events import lock_idle_rooms, mark_many_changed

logger = logging.getLogger(__name__)

FLUSH_SECONDS = 0.5
# A token that no longer acts must not be able to fill the database.
MAX_REFUSALS_KEPT = 500


@dataclass
class ToolCall:
    authority: Authority
    tool: str
    label: str
    arguments: dict[str, Any] | None = None
    document_id: UUID | None = None
    at: datetime = field(default_factory=timezone.now)

    def step(self, kind: str = Step.Kind.TOOL, **more: Any) -> Step:
        return Step(
            delegation_id=self.authority.delegation_id,
            generation=self.authority.standing.token_generation,
            kind=kind,
            at=self.at,
            name=self.tool,
            label=self.label,
            arguments=self.arguments,
            document_id=self.document_id,
            **more,
        )


_unsaved: deque[Step] = deque()
_has_progress: set[UUID] = set()
_pending = threading.Event()


def note_token_use(authority: Authority) -> None:
    standing = authority.standing
    if standing.use_is_news:
        writer.lock_and_apply(standing.delegation_id, TokenUsed(standing.attempt))


def record_read(call: ToolCall) -> None:
    """Saved within a second, together with the others."""
    _unsaved.append(call.step())
    _show_progress(call.authority.delegation_id)


def record_write(call: ToolCall, delegation: Delegation) -> None:
    """Commits with the write, and refuses it once the task has had its share."""
    if delegation.writes >= settings.WRITES_PER_TASK:
        raise TooMany(
            f"This task has made {settings.WRITES_PER_TASK:,} writes, which is the limit. "
            "Finish with a final reply.",
            code="write_limit_reached",
        )
    delegation.writes += 1
    update(delegation, ["writes"])
    insert(call.step())
    transaction.on_commit(lambda: _show_progress(delegation.pk))


@transaction.atomic
def record_refusal(call: ToolCall, refusal: Refusal) -> None:
    earlier = Step.objects.filter(delegation=call.authority.delegation_id, kind=Step.Kind.REFUSAL)
    if earlier.count() < MAX_REFUSALS_KEPT:
        evidence = scrubbed(refusal.message)[:500]
        call.step(Step.Kind.REFUSAL, code=refusal.code, evidence=evidence).save()


def _show_progress(delegation_id: UUID) -> None:
    _has_progress.add(delegation_id)
    if not _pending.is_set():
        _start_flushing()
        _pending.set()


@cache
def _start_flushing() -> None:
    threading.Thread(target=_keep_flushing, name="activity", daemon=True).start()
    atexit.register(flush)


def _keep_flushing() -> None:
    while _pending.wait():
        time.sleep(FLUSH_SECONDS)
        _pending.clear()
        try:
            reconnecting(flush)
        except DATABASE_DOWN as error:
            logger.warning("Cannot record tool calls yet: %s", error)
            _pending.set()
        except Exception:
            logger.exception("Cannot record tool calls")


def flush() -> None:
    active = {_has_progress.pop() for _ in range(len(_has_progress))}
    steps = [_unsaved.popleft() for _ in range(len(_unsaved))]
    try:
        if active or steps:
            _save(active, steps)
    except DATABASE_DOWN:
        _has_progress.update(active)
        _unsaved.extend(steps)
        raise


@transaction.atomic
def _save(active: set[UUID], steps: list[Step]) -> None:
    rows = list(Delegation.objects.filter(pk__in=active).values_list("pk", "room", "card", "agent"))
    rooms = lock_idle_rooms({room for _, room, _, _ in rows})
    cards = {pk: card for pk, room, card, _ in rows if room in rooms}
    mark_many_changed(rooms, cards.values())
    for postponed in {pk for pk, *_ in rows} - cards.keys():
        _show_progress(postponed)
    agents = Agent.objects.filter(pk__in={agent for *_, agent in rows})
    # The mark is a courtesy, so it never waits for an agent that is being changed.
    idle = list(
        agents.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True)
    )
    Agent.objects.filter(pk__in=idle).update(last_tool_call_at=timezone.now())
    insert_many(steps)
    latest = Step.objects.filter(delegation=OuterRef("pk"), kind=Step.Kind.TOOL).order_by("-at")
    Delegation.objects.filter(pk__in=cards).update(
        last_activity=Subquery(latest.values("label")[:1]),
        last_activity_at=Subquery(latest.values("at")[:1]),
    )
