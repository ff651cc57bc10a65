"""One sliding-minute budget for all POSTs to an executor, shared by every process."""

import time
from enum import Enum, auto
from uuid import UUID

from artifactbridge.core.commits import group_commit
from artifactbridge.core.compiled import update
from delegations.executors.locks import lock_executor
from delegations.executors.models import Connection, Executor

# Stock Hermes refuses the 61st POST in a minute.
HERMES_REQUESTS_PER_MINUTE = 55
DEFAULT_REQUESTS_PER_MINUTE = 6000
KEPT_FROM_SENDS = 10
KEPT_FOR_URGENT = 3


class Purpose(Enum):
    SEND = auto()
    CHECK = auto()
    URGENT = auto()  # a cancel, a member's Reconcile, or fetching a result


def usual_limit(connection: Connection) -> int:
    return HERMES_REQUESTS_PER_MINUTE if connection.is_hermes else DEFAULT_REQUESTS_PER_MINUTE


def _last_minute(executor: Executor) -> dict[str, list[int]]:
    # Whole seconds, rounded so that the window is never shorter than the peer's.
    oldest = int(time.time()) - 60
    return {at: counts for at, counts in executor.recent_requests.items() if int(at) >= oldest}


def allows(executor: Executor, purpose: Purpose) -> bool:
    limit, window = executor.requests_per_minute, _last_minute(executor).values()
    sends, others = sum(count for count, _ in window), sum(count for _, count in window)
    kept = min(KEPT_FROM_SENDS, limit // 5)
    routine_limit = limit - min(KEPT_FOR_URGENT, kept)
    match purpose:
        case Purpose.SEND:
            return sends < limit - kept and sends + others < routine_limit
        case Purpose.CHECK:
            # Half at most, so that polling never starves the queue.
            return others < limit / 2 and sends + others < routine_limit
        case Purpose.URGENT:
            return sends + others < limit


def record(executor: Executor, purpose: Purpose) -> None:
    """Counts a request. The caller holds the executor's lock."""
    executor.recent_requests = _last_minute(executor)
    counts = executor.recent_requests.setdefault(str(int(time.time())), [0, 0])
    counts[0 if purpose is Purpose.SEND else 1] += 1
    update(executor, ["recent_requests"])


@group_commit
def spend(executor_id: UUID, purpose: Purpose) -> bool:
    executor = lock_executor(executor_id)
    if allowed := allows(executor, purpose):
        record(executor, purpose)
    return allowed
