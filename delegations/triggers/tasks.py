from uuid import UUID

from django.utils import timezone

from artifactbridge.core.queue import job, ring
from artifactbridge.core.sweep import every
from delegations.triggers import schedules, webhooks
from delegations.triggers.models import Delivery, Schedule


@job
def run_schedule(schedule_id: str) -> None:
    schedules.run_if_due(UUID(schedule_id))


@every(seconds=1)
def ring_due_schedules() -> None:
    due = Schedule.objects.filter(stop_reason="", next_run_at__lte=timezone.now())
    for schedule_id in due.order_by("next_run_at").values_list("pk", flat=True)[:100]:
        ring(run_schedule, schedule_id)


@every(seconds=3600)
def forget_old_deliveries() -> None:
    Delivery.objects.filter(created_at__lt=timezone.now() - webhooks.REMEMBERS_IDS).delete()
