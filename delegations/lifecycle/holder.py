"""Which process holds which call, so that the others notice when it dies."""

import asyncio
import logging
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from datetime import timedelta
from functools import cache
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from artifactbridge.core.threads import DATABASE_DOWN, DatabaseThreads, spawn
from delegations.executors.observations import Call
from delegations.lifecycle.models import Delegation, Holder

logger = logging.getLogger(__name__)

ID = uuid4()
RENEW_SECONDS = 2
LIFETIME = timedelta(seconds=8)
database = DatabaseThreads("calls", 4)

_starting = threading.Lock()
_held: dict[Future[None], tuple[UUID, int]] = {}


def start() -> None:
    with _starting:
        _start_once()


@cache
def _start_once() -> None:
    _renew()
    spawn(_keep_alive())


def hold(call: Call, waiting: Coroutine[Any, Any, None]) -> None:
    future = spawn(waiting)
    _held[future] = (call.delegation_id, call.attempt)
    future.add_done_callback(_held.pop)


def take(call: Call) -> bool:
    """Marks a task as held here, unless a call is open for it already."""
    start()
    attempt = Delegation.objects.filter(pk=call.delegation_id, attempt=call.attempt)
    return bool(attempt.filter(holds_slot=True, holder_id=None).update(holder_id=ID))


def let_go(call: Call, *, check_in: timedelta) -> None:
    held = Delegation.objects.filter(pk=call.delegation_id, attempt=call.attempt, holder_id=ID)
    check_at = timezone.now() + check_in
    with transaction.atomic():
        held.filter(check_at__gt=check_at).update(check_at=check_at)
        held.update(holder_id=None)


def retire() -> None:
    """Lets another process take this one's calls over without waiting for its lease to end."""
    Holder.objects.filter(pk=ID).delete()


def release_calls_of_dead_holders() -> None:
    now = timezone.now()
    living = Holder.objects.filter(alive_until__gt=now).values("pk")
    orphans = Delegation.objects.filter(holder_id__isnull=False).exclude(holder_id__in=living)
    if orphans.exists():
        with transaction.atomic():
            free = list(orphans.select_for_update(skip_locked=True).values_list("pk", flat=True))
            Delegation.objects.filter(pk__in=free).update(holder_id=None, check_at=now, checks=0)
            Holder.objects.filter(alive_until__lte=now).delete()


@transaction.atomic
def _renew() -> None:
    Holder(ID, timezone.now() + LIFETIME).save()


def _finished(candidates: dict[Future[None], tuple[UUID, int]]) -> list[Future[None]]:
    """The calls that nobody needs: a check ended their task, or an admin released it."""
    mine = set(Delegation.objects.filter(holder_id=ID).values_list("pk", "attempt"))
    doubtful = {future: key for future, key in candidates.items() if key not in mine}
    # A process that was taken for dead may still hold the only copy of a reply.
    ids = [delegation_id for delegation_id, _ in doubtful.values()]
    live = set(Delegation.objects.filter(pk__in=ids, holds_slot=True).values_list("pk", "attempt"))
    return [future for future, key in doubtful.items() if key not in live]


async def _keep_alive() -> None:
    while True:
        await asyncio.sleep(RENEW_SECONDS)
        try:
            await database.run(_renew)
            for future in await database.run(_finished, _held.copy()) if _held else []:
                future.cancel()
        except DATABASE_DOWN as error:
            logger.warning("The database is not answering: %s", error)
