"""Every write to the Inbox. The floors above call these inside their own transactions."""

from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.db.models import CharField, DateTimeField
from django.utils import timezone
from django.utils.text import Truncator

from artifactbridge.core.compiled import Compiled, Param, insert_many
from artifactbridge.core.markup import without_markup
from artifactbridge.core.queue import ring
from artifactbridge.core.text import scrubbed
from artifactbridge.inbox.access import open_items, visible_items
from artifactbridge.inbox.models import EMAIL, Channel, Item, Kind, Notification
from artifactbridge.workspaces.audiences import found
from artifactbridge.workspaces.models import Audience, Member

DELIVER = "artifactbridge.inbox.tasks.deliver"
EXCERPT_LENGTH = 400

_channels_of_new = Compiled(
    lambda: Item.objects.filter(
        subject=Param("subject", CharField()),
        created_at=Param("at", DateTimeField()),
        member__channels__isnull=False,
    ).values_list("pk", "member__channels", "member__channels__kinds")
)
NEWS = {Kind.RESULT, Kind.FAILURE, Kind.MENTION}


def notify(
    *,
    member_ids: Iterable[UUID],
    kind: str,
    title: str,
    url: str,
    subject: str,
    audience: Audience | UUID,
    body: str = "",
    source_id: UUID | None = None,
) -> None:
    """Puts an item in each member's Inbox and queues it for their channels.

    `url` is a path, `subject` is what `resolve` takes, and `body` is copied from `source_id`.
    """
    now = timezone.now()
    items = {
        member_id: Item(
            created_at=now,
            member_id=member_id,
            audience_id=audience.pk if isinstance(audience, Audience) else audience,
            kind=Kind(kind),
            subject=subject,
            title=_excerpt(title, 300),
            url=url,
            body=_excerpt(body, EXCERPT_LENGTH, is_markdown=True),
            source_id=source_id,
        )
        for member_id in member_ids
    }
    if not items:
        return
    insert_many(list(items.values()))
    if settings.EMAIL_IS_CONFIGURED:
        ensure_email_channels(items)
    if notifications := [
        Notification(item_id=item_id, channel_id=channel_id)
        for item_id, channel_id, kinds in _channels_of_new.rows(subject=subject, at=now)
        if kind in kinds
    ]:
        Notification.objects.bulk_create(notifications)
        ring(DELIVER)


def resolve(subject: str, kind: str | None = None, member: Member | UUID | None = None) -> None:
    """Clears a subject's items, for everyone or for one member."""
    items = Item.objects.filter(subject=subject, resolved_at=None)
    if kind:
        items = items.filter(kind=kind)
    if member:
        items = items.filter(member=member)
    items.update(resolved_at=timezone.now())


def erase(source_id: UUID) -> None:
    """Clears every copy of a text, including those that are waiting to be sent."""
    Item.objects.filter(source_id=source_id).update(body="")


def dismiss(*, member: Member, item_id: UUID) -> Item:
    item = found(visible_items(member), "Inbox item", pk=item_id)
    if item.resolved_at is None:
        item.resolved_at = timezone.now()
        item.save(update_fields=["resolved_at"])
    return item


def open_item(*, member: Member, item_id: UUID) -> Item:
    """News is done once it is opened; what asks for an action stays until that is taken."""
    item = found(visible_items(member), "Inbox item", pk=item_id)
    return dismiss(member=member, item_id=item_id) if item.kind in NEWS else item


def dismiss_all(*, member: Member, until: datetime) -> None:
    """`until` is when the member looked, so that nothing they have not seen is cleared."""
    open_items(member).filter(created_at__lte=until).update(resolved_at=timezone.now())


def ensure_email_channels(member_ids: Iterable[UUID]) -> None:
    """E-mail is on for every kind until the member chooses otherwise."""
    Channel.objects.bulk_create(
        [Channel(member_id=pk, service=EMAIL, kinds=Kind.values) for pk in member_ids],
        ignore_conflicts=True,
    )


def _excerpt(text: str, length: int, *, is_markdown: bool = False) -> str:
    # Masked before the cut, which could otherwise leave part of a token.
    text = scrubbed(text[: length * 10])
    return Truncator(without_markup(text) if is_markdown else " ".join(text.split())).chars(length)
