"""One attempt at one delivery. Nothing here touches the database."""

import json
from dataclasses import dataclass

from django.utils import timezone

from artifactbridge.core import outbound
from artifactbridge.core.errors import Invalid
from artifactbridge.inbox import services
from artifactbridge.inbox.models import EMAIL, Channel, WebhookDelivery
from artifactbridge.workspaces import mail

WEBHOOK_SECONDS = 15


@dataclass(frozen=True)
class Outcome:
    """`text` goes into a log that people read, so it holds nothing that the peer wrote."""

    text: str
    is_delivered: bool = False
    is_permanent: bool = False


GONE = Outcome("HTTP 410: the endpoint is gone, so the webhook was paused", is_permanent=True)


def send_to_channel(channel: Channel, *, title: str, body: str) -> Outcome:
    try:
        if channel.service == EMAIL:
            mail.send(to=channel.member.user.email, subject=title, body=body)
        elif not services.send(channel.url, title=title, body=body):
            return Outcome(f"{channel.service} could not be reached, or refused the message")
    except Invalid as refusal:
        return Outcome(refusal.message, is_permanent=True)
    except OSError as error:
        return Outcome(f"The mail server did not take the message ({type(error).__name__})")
    return Outcome("Sent", is_delivered=True)


async def post_webhook(delivery: WebhookDelivery) -> Outcome:
    from standardwebhooks import Webhook as Signer

    webhook = delivery.webhook
    event = {
        "type": delivery.type,
        "timestamp": delivery.created_at.isoformat(),
        "workspace_id": str(webhook.workspace_id),
        "data": delivery.data,
    }
    body, message_id, now = json.dumps(event), str(delivery.pk), timezone.now()
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(webhook.secret).sign(message_id, now, body),
    }
    try:
        async with outbound.stream(
            "POST", webhook.url, headers=headers, body=body.encode(), deadline=WEBHOOK_SECONDS
        ) as response:
            status = response.status_code
    except outbound.NotConnected as error:
        return Outcome(str(error), is_permanent=error.stage in {"guard", "url"})
    except outbound.CallFailed as error:
        return Outcome(str(error))
    if status == 410:
        return GONE
    hint = ": redirects are not followed" if 300 <= status < 400 else ""
    return Outcome(f"HTTP {status}{hint}", is_delivered=200 <= status < 300)
