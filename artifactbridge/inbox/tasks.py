from datetime import timedelta

from django.utils import timezone

from artifactbridge.core.queue import job, ring
from artifactbridge.core.sweep import every
from artifactbridge.inbox.models import Item, WebhookDelivery
from artifactbridge.inbox.outbox import OUTBOXES

KEEP = timedelta(days=30)
BATCH = 2000


@job
def deliver() -> None:
    for outbox in OUTBOXES:
        outbox.send_due()


@every(seconds=2)
def look_for_due_deliveries() -> None:
    if any(outbox.due().exists() for outbox in OUTBOXES):
        ring(deliver)


@every(seconds=60)
def forget_old_rows() -> None:
    long_ago = timezone.now() - KEEP
    items = Item.objects.filter(resolved_at__lt=long_ago)
    Item.objects.filter(pk__in=items[:BATCH]).delete()
    deliveries = WebhookDelivery.objects.filter(created_at__lt=long_ago, due_at=None)
    WebhookDelivery.objects.filter(pk__in=deliveries[:BATCH]).delete()
