"""The door through which a member's task came, and how many each may start."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from artifactbridge.core.errors import TooMany
from artifactbridge.workspaces.models import Member
from delegations.lifecycle.models import Delegation
from rooms.events import Author
from rooms.models import AuthorKind


@dataclass(frozen=True)
class Origin:
    """`id` is that of the API token, webhook or schedule; `name` replaces the member's."""

    kind: str = AuthorKind.MEMBER
    id: UUID | None = None
    name: str = ""

    def author(self, member: Member) -> Author:
        return Author(self.kind, self.name or member.name, member.pk)


IN_PERSON = Origin()


def check_quota(member: Member, origin: Origin) -> None:
    _check("member", settings.TASKS_PER_MEMBER_HOUR, sender=member.pk)
    if origin.id and origin.kind == AuthorKind.WEBHOOK:
        _check("webhook", settings.TASKS_PER_WEBHOOK_HOUR, origin_id=origin.id)
    elif origin.id:
        _check("token", settings.TASKS_PER_TOKEN_HOUR, origin_id=origin.id)


def _check(whose: str, limit: int, **started_by: UUID) -> None:
    since = timezone.now() - timedelta(hours=1)
    if Delegation.objects.filter(**started_by, created_at__gt=since).count() >= limit:
        raise TooMany(
            f"This {whose} has started {limit:,} tasks in the last hour, which is the limit. "
            "Check for a loop, or try again later.",
            code="task_limit_reached",
        )
