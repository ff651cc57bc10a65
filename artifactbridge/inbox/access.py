from django.db.models import QuerySet

from artifactbridge.inbox.models import Item
from artifactbridge.workspaces.audiences import open_to
from artifactbridge.workspaces.models import Member

COUNT_CAP = 100


def visible_items(member: Member) -> QuerySet[Item]:
    return Item.objects.filter(open_to(member.pk), member=member, member__removed_at=None)


def open_items(member: Member) -> QuerySet[Item]:
    return visible_items(member).filter(resolved_at=None)


def open_count(member: Member) -> int:
    """Stops counting at COUNT_CAP, because every page asks."""
    # The order keeps PostgreSQL to the index of open items. Without it, some samples of the
    # statistics make it walk every audience in a merge join.
    return open_items(member).order_by("-created_at")[:COUNT_CAP].count()
