"""Whether an executor is worth sending to now."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from delegations.executors.locks import lock_executor
from delegations.executors.models import Executor

UNREACHABLE = "unreachable"
RATE_LIMITED = "rate_limited"
MAX_BACKOFF_SECONDS = 10
CONTACT_PRECISION = timedelta(seconds=10)


def is_backing_off(executor: Executor) -> bool:
    return executor.retry_at is not None and executor.retry_at > timezone.now()


def is_ready(executor: Executor) -> bool:
    """An unreachable executor gets no task until a harmless request has got through."""
    return executor.trouble != UNREACHABLE and not is_backing_off(executor)


def _back_off(executor: Executor) -> None:
    # Calls that fail together count as one failure.
    if not is_backing_off(executor):
        seconds = min(2 ** min(executor.failures, 8), MAX_BACKOFF_SECONDS)
        executor.retry_at = timezone.now() + timedelta(seconds=seconds)
        executor.failures += 1
    executor.save(update_fields=["trouble", "trouble_detail", "failures", "retry_at"])


@transaction.atomic
def note_trouble(executor_id: UUID, connection_id: UUID, trouble: str, detail: str) -> None:
    executor = lock_executor(executor_id)
    if executor.connection_id == connection_id:
        executor.trouble, executor.trouble_detail = trouble, detail
        _back_off(executor)


@transaction.atomic
def claim_probe(executor_id: UUID) -> bool:
    """Books the next probe before this one is tried, so that a crash needs no cleanup."""
    executor = lock_executor(executor_id)
    if is_due := executor.trouble == UNREACHABLE and not is_backing_off(executor):
        _back_off(executor)
    return is_due


def note_reachable(executor_id: UUID) -> None:
    """Lets sends go again. The backoff keeps growing until the peer answers a real call."""
    unreachable = Executor.objects.filter(pk=executor_id, trouble=UNREACHABLE)
    unreachable.update(trouble="", trouble_detail="", retry_at=None)


def note_contact(executor_id: UUID, connection_id: UUID) -> None:
    now = timezone.now()
    is_news = Q(failures__gt=0) | ~Q(last_contact_at__gt=now - CONTACT_PRECISION)
    executors = Executor.objects.filter(is_news, pk=executor_id, connection=connection_id)
    # One answer does not lift a rate limit early.
    executors.exclude(trouble=RATE_LIMITED, retry_at__gt=now).update(
        last_contact_at=now, trouble="", trouble_detail="", failures=0, retry_at=None
    )


def contact_is_news(executor: Executor) -> bool:
    """Saves a write for most replies. `executor` may be stale, which errs towards writing."""
    last = executor.last_contact_at
    return executor.failures > 0 or last is None or timezone.now() - last > CONTACT_PRECISION
