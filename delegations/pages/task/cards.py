"""A task as a Room shows it. Nothing here depends on who is reading."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Case, OuterRef, QuerySet, When
from django.db.models.functions import Left
from django.template.loader import render_to_string

from artifactbridge.core.expressions import Probe
from artifactbridge.workspaces.models import Member
from delegations.lifecycle.explanations import Explanation, explain
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.queue import Wait, waits_of
from delegations.lifecycle.starting import RESENDABLE
from delegations.lifecycle.states import State
from rooms.models import Room

OPEN_IN_PANEL = 50
FINISHED_IN_PANEL = 8
# Each state's colour and icon.
LOOKS: dict[str, tuple[str, str]] = {
    State.QUEUED: ("grey", "circle-dashed"),
    State.SENDING: ("blue", "send-horizontal"),
    State.DELIVERY_UNCERTAIN: ("amber", "circle-alert"),
    State.RUNNING: ("blue", "loader-circle"),
    State.RECHECKING: ("amber", "refresh-cw"),
    State.NEEDS_INPUT: ("accent", "message-circle"),
    State.ANSWERED: ("green", "circle-check"),
    State.FAILED: ("red", "circle-x"),
    State.CANCELED: ("grey", "circle-slash"),
}


@dataclass(frozen=True)
class Card:
    task: Delegation
    wait: Wait | None
    explanation: Explanation

    @property
    def tone(self) -> str:
        return "red" if self.task.is_lost else LOOKS[self.task.state][0]

    @property
    def took(self) -> timedelta | None:
        return self.task.finished_at - self.task.created_at if self.task.finished_at else None

    @property
    def needs_explaining(self) -> bool:
        is_routine = self.task.state in {State.SENDING, State.RUNNING}
        return bool(self.explanation.cause) and not is_routine

    @property
    def may_send_again(self) -> bool:
        return self.task.state in RESENDABLE and not vars(self.task)["is_replaced"]

    @property
    def new_request(self) -> str:
        """For a pooled task that ended with a question: its request, awaiting the answer."""
        request = vars(self.task)["to_repeat"]
        return f"{request}\n\nMy answer to your question: " if request else ""

    @property
    def controllers(self) -> str:
        """Who may cancel or reconcile it, as `roles_of` and viewer.js name them."""
        return f"{self.task.sender_id} owner admin"

    @property
    def announcement(self) -> str:
        lost = f". {self.explanation.cause}" if self.task.is_lost else ""
        return f"{self.task.agent.name}’s task: {self.task.label}{lost}"


def roles_of(member: Member, room: Room) -> str:
    roles = {"admin": member.is_admin, "owner": member.pk == room.owner_id}
    return " ".join(role for role, holds in roles.items() if holds)


def for_cards(tasks: QuerySet[Delegation]) -> QuerySet[Delegation]:
    return tasks.select_related("agent", "sender__user", "card").annotate(
        asked=Left("request__body", 400),
        to_repeat=Case(When(note="clarification_unsupported", then="request__body")),
        is_replaced=Probe(Delegation.objects.filter(replaces=OuterRef("pk"))),
    )


def cards_of(tasks: Iterable[Delegation]) -> list[Card]:
    """The tasks come from `for_cards`."""
    tasks = list(tasks)
    waits = waits_of(tasks)
    return [Card(task, waits.get(task.pk), explain(task, waits.get(task.pk))) for task in tasks]


def panel_entry(card: Card) -> str:
    return render_to_string("pages/task/panel_entry.html", {"card": card, "task": card.task})


@dataclass(frozen=True)
class Panel:
    open: list[str]
    finished: list[str]
    has_more: bool


def open_tasks(room: Room) -> list[Delegation]:
    """The oldest, since they are the ones that run or go out next."""
    ids = room.delegations.open().values("pk")
    oldest = for_cards(Delegation.objects.filter(pk__in=ids)).order_by("created_at")
    return list(oldest[:OPEN_IN_PANEL])


def panel_of(room: Room) -> Panel:
    under_way = open_tasks(room)[::-1]
    finished = for_cards(room.delegations.exclude(finished_at=None)).order_by("-created_at")
    entries = list(map(panel_entry, cards_of([*under_way, *finished[:FINISHED_IN_PANEL]])))
    count = len(under_way)
    return Panel(entries[:count], entries[count:], has_more=count == OPEN_IN_PANEL)
