"""A workspace's outbound webhooks."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any
from uuid import UUID

from django.db.models import Exists

from artifactbridge.core.queue import ring
from artifactbridge.inbox.actions import DELIVER
from artifactbridge.inbox.models import Webhook, WebhookDelivery
from artifactbridge.workspaces.models import Audience


def emit(
    *,
    workspace_id: UUID,
    type: str,
    data: Mapping[str, Any],
    audience: Audience | UUID | None,
    source_id: UUID | None = None,
) -> None:
    """Queues an event, inside the caller's transaction. `audience` is None if it has none.

    Every admin reads the delivery log, so only what the whole workspace can open goes out.
    """
    audience_id = audience.pk if isinstance(audience, Audience) else audience
    webhooks = Webhook.objects.filter(workspace=workspace_id, is_paused=False)
    if audience_id:
        webhooks = webhooks.filter(Exists(Audience.objects.filter(pk=audience_id, everyone=True)))
    if WebhookDelivery.objects.bulk_create(
        WebhookDelivery(
            webhook_id=pk, audience_id=audience_id, type=type, data=data, source_id=source_id
        )
        for pk, patterns in webhooks.values_list("pk", "events")
        if any(fnmatchcase(type, pattern) for pattern in patterns)
    ):
        ring(DELIVER)
