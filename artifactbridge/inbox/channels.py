"""Where else a member wants their Inbox items."""

from collections.abc import Iterable
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery

from artifactbridge.core.errors import Conflict
from artifactbridge.core.links import public_url
from artifactbridge.core.text import checked_text
from artifactbridge.inbox import senders, services
from artifactbridge.inbox.actions import ensure_email_channels
from artifactbridge.inbox.models import EMAIL, Channel, Kind, Notification
from artifactbridge.workspaces import audit
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Member

MAX_CHANNELS = 10


def channels_of(member: Member) -> QuerySet[Channel]:
    """Each with `last_state` and `last_outcome`, from its latest attempt."""
    channels = member.channels.order_by("created_at")
    if settings.EMAIL_IS_CONFIGURED:
        ensure_email_channels([member.pk])
    else:
        channels = channels.exclude(service=EMAIL)
    tried = Notification.objects.filter(channel=OuterRef("pk")).exclude(outcome="")
    latest = tried.order_by("-created_at")[:1]
    return channels.annotate(
        last_state=Subquery(latest.values("state")), last_outcome=Subquery(latest.values("outcome"))
    )


def add_channel(*, member: Member, url: str) -> Channel:
    url = checked_text(url, "The URL", limit=2000)
    service, _ = services.load(url)
    with transaction.atomic():
        if member.channels.exclude(service=EMAIL).count() >= MAX_CHANNELS:
            raise Conflict(f"You can have {MAX_CHANNELS} channels. Remove one first.")
        audit.record(member, "channel.added", service=service)
        return member.channels.create(service=service, url=url, kinds=Kind.values)


def choose_kinds(*, member: Member, channel_id: UUID, kinds: Iterable[str]) -> None:
    channel = found(member.channels.all(), "channel", pk=channel_id)
    channel.kinds = sorted(set(kinds) & set(Kind.values))
    channel.save(update_fields=["kinds"])


@transaction.atomic
def remove_channel(*, member: Member, channel_id: UUID) -> None:
    channel = found(member.channels.exclude(service=EMAIL), "channel", pk=channel_id)
    channel.delete()
    audit.record(member, "channel.removed", service=channel.service)


def send_test(*, member: Member, channel_id: UUID) -> senders.Outcome:
    """Sends at once, so that the member sees whether the channel works."""
    channel = found(channels_of(member), "channel", pk=channel_id)
    return senders.send_to_channel(
        channel,
        title=f"A test from {member.workspace.name} on ArtifactBridge",
        body=f"Your Inbox items will arrive here.\n\n{public_url('/inbox')}",
    )
