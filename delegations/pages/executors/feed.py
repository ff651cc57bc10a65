"""An agent's exchanges, grouped by context. A context never spans two Rooms."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery

from artifactbridge.workspaces.models import Member
from delegations.lifecycle.models import Delegation
from rooms.models import Event


@dataclass(frozen=True)
class Exchange:
    task: Delegation
    # The request, each question and answer, and the result or failure.
    events: list[Event]


def sent_tasks(member: Member) -> QuerySet[Delegation]:
    tasks = Delegation.objects.visible_to(member).exclude(context_id="")
    return tasks.select_related("agent", "room", "request", "outcome", "sender__user")


def conversations(member: Member) -> QuerySet[Delegation]:
    """The latest task of each context that the member can open, with `exchange_count`."""
    same = Delegation.objects.filter(context_id=OuterRef("context_id"), room=OuterRef("room"))
    counted = same.values("context_id").annotate(count=Count("*")).values("count")
    latest = sent_tasks(member).filter(~Exists(same.filter(created_at__gt=OuterRef("created_at"))))
    return latest.annotate(exchange_count=Subquery(counted))


def exchanges_of(tasks: Sequence[Delegation]) -> list[Exchange]:
    """The tasks come from `sent_tasks`."""
    ids = [event_id for task in tasks for event_id in task.exchange]
    events = {str(event.pk): event for event in Event.objects.filter(pk__in=ids)}

    def of(task: Delegation) -> Exchange:
        ending = [task.outcome] if task.outcome else []
        return Exchange(task, [task.request, *(events[pk] for pk in task.exchange), *ending])

    return [of(task) for task in tasks]
