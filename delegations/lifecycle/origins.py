"""The door through which a member's task came, and how many each may start."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Count, DateTimeField
from django.utils import timezone

from artifactbridge.core.compiled import Compiled, Param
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


def _started_by(column: str) -> Compiled[Delegation]:
    recent = {column: Param("id"), "created_at__gt": Param("since", DateTimeField())}
    return Compiled(
        lambda: (
            Delegation.objects.filter(**recent)
            .values(column)
            .annotate(count=Count("*"))
            .values_list("count")
        )
    )


_by_member, _by_origin = _started_by("sender"), _started_by("origin_id")


def check_quota(member: Member, origin: Origin) -> None:
    _check("member", settings.TASKS_PER_MEMBER_HOUR, _by_member, member.pk)
    if origin.id and origin.kind == AuthorKind.WEBHOOK:
        _check("webhook", settings.TASKS_PER_WEBHOOK_HOUR, _by_origin, origin.id)
    elif origin.id:
        _check("token", settings.TASKS_PER_TOKEN_HOUR, _by_origin, origin.id)


def _check(whose: str, limit: int, started: Compiled[Delegation], starter_id: UUID) -> None:
    since = timezone.now() - timedelta(hours=1)
    if sum(count for (count,) in started.rows(id=starter_id, since=since)) >= limit:
        raise TooMany(
            f"This {whose} has started {limit:,} tasks in the last hour, which is the limit. "
            "Check for a loop, or try again later.",
            code="task_limit_reached",
        )
