"""Sends what is due, at least once: claim under a lease, try, then record or book a retry."""

import asyncio
import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from artifactbridge.core.links import public_url
from artifactbridge.core.queue import ring
from artifactbridge.core.threads import DatabaseThreads, spawn
from artifactbridge.inbox import senders
from artifactbridge.inbox.access import open_items
from artifactbridge.inbox.actions import DELIVER
from artifactbridge.inbox.models import Notification, State, Webhook, WebhookDelivery
from artifactbridge.inbox.senders import Outcome

D = TypeVar("D", Notification, WebhookDelivery)
LEASE = timedelta(minutes=2)
MINUTE, HOUR = 60, 3600

_database = DatabaseThreads("outbox", 1)


class Outbox(Generic[D]):
    """Each target has only a share of the slots, so a slow one does not hold up the rest."""

    retry_seconds: ClassVar[Sequence[int]]
    slots: ClassVar[int]
    slots_per_target: ClassVar[int]
    target: ClassVar[str]

    def __init__(self, rows: QuerySet[D]) -> None:
        self._rows: QuerySet[D] = rows
        self._lock = threading.Lock()
        self.in_flight: Counter[UUID] = Counter()

    def reason_to_drop(self, delivery: D) -> str | None:
        """Asked before every attempt, because access can end while a delivery waits."""
        raise NotImplementedError

    async def attempt(self, delivery: D) -> Outcome:
        raise NotImplementedError

    def due(self) -> QuerySet[D]:
        return self._rows.filter(due_at__lte=timezone.now(), state=State.PENDING)

    def send_due(self) -> None:
        """Fills the free slots. Each row that it reads stops being due, or its target is full."""
        with self._lock:
            while batch := self._next_batch():
                for delivery in batch:
                    target = getattr(delivery, self.target)
                    if self.in_flight[target] < self.slots_per_target and self._claim(delivery):
                        self.in_flight[target] += 1
                        spawn(self._send(delivery))

    def record(self, delivery: D, outcome: Outcome) -> None:
        if outcome.is_delivered:
            self._finish(delivery, State.DELIVERED, outcome.text)
        elif outcome.is_permanent or delivery.attempts > len(self.retry_seconds):
            self._finish(delivery, State.FAILED, outcome.text)
        else:
            wait = timedelta(seconds=self.retry_seconds[delivery.attempts - 1])
            self._update(delivery, due_at=timezone.now() + wait, outcome=outcome.text[:500])

    def _next_batch(self) -> list[D]:
        full = [target for target, n in self.in_flight.items() if n >= self.slots_per_target]
        due = self.due().exclude(**{f"{self.target}__in": full}).order_by("due_at")
        return list(due[: self.slots - self.in_flight.total()])

    def _claim(self, delivery: D) -> bool:
        if reason := self.reason_to_drop(delivery):
            self._finish(delivery, State.DROPPED, reason)
            return False
        if delivery.attempts > len(self.retry_seconds):
            self._finish(delivery, State.FAILED, "The last attempt was interrupted")
            return False
        won = self._update(delivery, due_at=timezone.now() + LEASE, attempts=F("attempts") + 1)
        delivery.attempts += 1
        return won

    async def _send(self, delivery: D) -> None:
        try:
            await _database.run(self.record, delivery, await self.attempt(delivery))
        finally:
            await _database.run(self._release, getattr(delivery, self.target))

    def _release(self, target: UUID) -> None:
        with self._lock:
            self.in_flight -= Counter([target])
        ring(DELIVER)

    def _finish(self, delivery: D, state: State, text: str) -> None:
        self._update(delivery, state=state, due_at=None, outcome=text[:500])

    def _update(self, delivery: D, **changes: Any) -> bool:
        """Changes nothing if another attempt has begun since this one read the row."""
        rows = self._rows.filter(pk=delivery.pk, attempts=delivery.attempts, state=State.PENDING)
        with transaction.atomic():
            return bool(rows.update(**changes))


class NotificationOutbox(Outbox[Notification]):
    retry_seconds = [30, 5 * MINUTE, 30 * MINUTE, 2 * HOUR]
    slots = 8
    slots_per_target = 1
    target = "channel_id"
    # smtplib and Apprise block.
    _threads = ThreadPoolExecutor(slots, thread_name_prefix="notifications")

    def reason_to_drop(self, delivery: Notification) -> str | None:
        if open_items(delivery.channel.member).filter(pk=delivery.item_id).exists():
            return None
        return "Not sent: the item had left the Inbox"

    async def attempt(self, delivery: Notification) -> Outcome:
        item = delivery.item
        body = f"{item.body}\n\n{public_url(item.url)}".lstrip()
        send = partial(senders.send_to_channel, delivery.channel, title=item.title, body=body)
        return await asyncio.get_running_loop().run_in_executor(self._threads, send)


class WebhookOutbox(Outbox[WebhookDelivery]):
    retry_seconds = [5, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, 14 * HOUR]
    slots = 100
    slots_per_target = 8
    target = "webhook_id"

    def reason_to_drop(self, delivery: WebhookDelivery) -> str | None:
        if not delivery.webhook.is_active:
            return "Not sent: the webhook is paused"
        if delivery.has_become_private:
            return "Not sent: its subject has become private"
        return None

    async def attempt(self, delivery: WebhookDelivery) -> Outcome:
        return await senders.post_webhook(delivery)

    @transaction.atomic
    def record(self, delivery: WebhookDelivery, outcome: Outcome) -> None:
        if outcome is senders.GONE:
            Webhook.objects.filter(pk=delivery.webhook_id).update(is_paused=True)
        super().record(delivery, outcome)


OUTBOXES: list[Outbox[Any]] = [
    NotificationOutbox(Notification.objects.select_related("item", "channel__member__user")),
    WebhookOutbox(WebhookDelivery.objects.select_related("webhook__owner", "audience")),
]
