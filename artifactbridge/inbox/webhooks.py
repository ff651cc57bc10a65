"""A workspace's outbound webhooks."""

import base64
import ipaddress
import re
import secrets
from collections.abc import Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from artifactbridge.core.addresses import AddressRefused, check_address
from artifactbridge.core.compiled import Compiled, Param
from artifactbridge.core.errors import Conflict, Invalid
from artifactbridge.core.queue import ring
from artifactbridge.core.text import checked_text
from artifactbridge.inbox.actions import DELIVER
from artifactbridge.inbox.models import State, Webhook, WebhookDelivery
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.access import require_admin
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Audience, Member

MAX_WEBHOOKS = 20
MAX_PATTERNS = 50
EVENT_PATTERN = re.compile(r"\*|[a-z_.]{1,58}\.(\*|[a-z_]{1,40})")


_listening = Compiled(
    lambda: Webhook.objects.filter(
        workspace=Param("id"), is_paused=False, owner__removed_at=None
    ).values_list("pk", "events")
)


def emit(
    *,
    workspace_id: UUID,
    type: str,
    data: Mapping[str, Any],
    audience: Audience | UUID | None,
) -> None:
    """Queues an event, inside the caller's transaction. `audience` is None if it has none.

    Every admin reads the delivery log, so only what the whole workspace can open goes out.
    """
    audience_id = audience.pk if isinstance(audience, Audience) else audience
    wanted = [
        pk
        for pk, patterns in _listening.rows(id=workspace_id)
        if any(fnmatchcase(type, pattern) for pattern in patterns)
    ]
    if not wanted or (audience_id and not Audience.objects.get(pk=audience_id).everyone):
        return
    WebhookDelivery.objects.bulk_create(
        WebhookDelivery(webhook_id=pk, audience_id=audience_id, type=type, data=data)
        for pk in wanted
    )
    ring(DELIVER)


def webhooks_of(admin: Member) -> QuerySet[Webhook]:
    require_admin(admin)
    return Webhook.objects.filter(workspace=admin.workspace_id).select_related("owner__user")


def access_webhook(admin: Member, webhook_id: UUID) -> Webhook:
    return found(webhooks_of(admin), "webhook", pk=webhook_id)


@transaction.atomic
def create_webhook(*, actor: Member, url: str, events: Iterable[str] = ()) -> Webhook:
    """With no `events`, it gets them all. Show its `secret` once."""
    if webhooks_of(actor).count() >= MAX_WEBHOOKS:
        raise Conflict(f"A workspace can have {MAX_WEBHOOKS} webhooks. Delete one first.")
    webhook = Webhook.objects.create(
        workspace_id=actor.workspace_id,
        owner=actor,
        url=_checked_url(url),
        events=_checked_patterns(events),
        secret=f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}",
    )
    audit.record(actor, "webhook.created", webhook_id=webhook.pk, host=webhook.host)
    return webhook


@transaction.atomic
def set_paused(*, actor: Member, webhook_id: UUID, is_paused: bool) -> Webhook:
    """Whoever resumes a webhook becomes its owner."""
    webhook = access_webhook(actor, webhook_id)
    webhook.is_paused = is_paused
    if not is_paused:
        webhook.owner = actor
    webhook.save(update_fields=["is_paused", "owner"])
    audit.record(actor, f"webhook.{'paused' if is_paused else 'resumed'}", webhook_id=webhook.pk)
    return webhook


@transaction.atomic
def delete_webhook(*, actor: Member, webhook_id: UUID) -> None:
    access_webhook(actor, webhook_id).delete()
    audit.record(actor, "webhook.deleted", webhook_id=webhook_id)


@transaction.atomic
def send_test(*, actor: Member, webhook_id: UUID) -> WebhookDelivery:
    webhook = _active(access_webhook(actor, webhook_id))
    ring(DELIVER)
    return webhook.deliveries.create(type="webhook.test", data={"webhook_id": str(webhook.pk)})


@transaction.atomic
def send_again(*, actor: Member, webhook_id: UUID, delivery_id: UUID) -> None:
    """Starts a delivery's attempts afresh, under the same `webhook-id`."""
    webhook = _active(access_webhook(actor, webhook_id))
    found(webhook.deliveries.all(), "delivery", pk=delivery_id)
    webhook.deliveries.filter(pk=delivery_id).update(
        state=State.PENDING, attempts=0, outcome="", due_at=timezone.now()
    )
    ring(DELIVER)


def _active(webhook: Webhook) -> Webhook:
    if not webhook.is_active:
        raise Conflict("This webhook is paused. Resume it first.")
    return webhook


def _checked_url(url: str) -> str:
    """An early, friendly check. The guard decides again as each connection opens."""
    url = checked_text(url, "The URL", limit=2000)
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in {"https", "http"} and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"\s", url):
        raise Invalid("The URL must look like https://example.com/hooks/artifactbridge.")
    if "@" in parts.netloc:
        raise Invalid("The URL cannot hold a user name or password. Check the signature instead.")
    try:
        with suppress(ValueError):
            check_address(ipaddress.ip_address(parts.hostname or ""), tls=parts.scheme == "https")
    except AddressRefused as refusal:
        raise Invalid(str(refusal), code="address_refused") from None
    return url


def _checked_patterns(events: Iterable[str]) -> list[str]:
    patterns = sorted({event.strip().lower() for event in events}) or ["*"]
    if len(patterns) > MAX_PATTERNS or not all(map(EVENT_PATTERN.fullmatch, patterns)):
        raise Invalid(f"Give up to {MAX_PATTERNS} events, each like task.answered or task.*.")
    return patterns
