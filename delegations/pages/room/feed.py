"""Draws events, for a page or a live update, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from django.template.loader import render_to_string

from artifactbridge.workspaces.models import Grant, Member
from delegations.lifecycle.access import openable_spaces
from delegations.lifecycle.models import Delegation
from delegations.pages.task.cards import cards_of, for_cards, panel_entry
from rooms.events import MAX_MESSAGE_LENGTH
from rooms.models import Event, EventType
from spaces.catalog.models import Space
from spaces.library.models import Document, Proposal

MAX_CACHED = 4000


@dataclass(frozen=True)
class Frame:
    """What sets an agent's outcome apart from talk."""

    label: str
    tone: str
    icon: str


FRAMES: dict[str, Frame] = {
    EventType.TASK_RESULT: Frame("Result", "green", "circle-check"),
    EventType.QUESTION: Frame("Question", "accent", "message-circle"),
    EventType.FAILURE: Frame("Could not finish", "red", "circle-x"),
}
NOTES: dict[str, str] = {
    EventType.PROPOSAL: "git-pull-request",
    EventType.DECISION: "git-merge",
    EventType.CONTEXT_ATTACHED: "paperclip",
    EventType.ROOM_CLOSED: "archive",
    EventType.ROOM_REOPENED: "archive-restore",
}


def _named(event: Event, key: str) -> UUID | None:
    return UUID(event.data[key]) if event.data.get(key) else None


class Feed:
    def __init__(self, events: list[Event]) -> None:
        self._events = events
        carded = [e.delegation_id for e in events if e.type == EventType.TASK_DELEGATED]
        self._tasks = list(for_cards(Delegation.objects.filter(pk__in=carded))) if carded else []
        self._cards = {card.task.card_id: card for card in cards_of(self._tasks)}
        notes = [event for event in events if event.type in NOTES]
        proposal_ids = {_named(event, "proposal_id") for event in notes} - {None}
        self._proposals = Proposal.objects.only("status", "document").in_bulk(proposal_ids)
        self._document_ids = {self._document_id(event) for event in notes} - {None}

    def _proposal(self, event: Event) -> Proposal | None:
        proposal_id = _named(event, "proposal_id")
        return self._proposals.get(proposal_id) if proposal_id else None

    def _document_id(self, event: Event) -> UUID | None:
        proposal = self._proposal(event)
        return proposal.document_id if proposal else _named(event, "document_id")

    def classes_of(self, members: Collection[Member]) -> list[list[Member]]:
        """Groups those who see these events alike: they hold the same grants on what is named."""
        space_ids = {pk for task in self._tasks for pk in (task.space_id, task.room_space_id) if pk}
        if not space_ids and not self._document_ids:
            return [list(members)]
        documents = Document.objects.filter(pk__in=self._document_ids)
        audiences = {
            *Space.objects.filter(pk__in=space_ids).values_list("audience", flat=True),
            *(pk for pair in documents.values_list("audience", "room_audience") for pk in pair),
        } - {None}
        held: dict[UUID, set[UUID]] = defaultdict(set)
        grants = Grant.objects.filter(audience__in=audiences)
        for member_id, audience_id in grants.values_list("member", "audience"):
            held[member_id].add(audience_id)
        classes: dict[frozenset[UUID], list[Member]] = defaultdict(list)
        for member in members:
            classes[frozenset(held[member.pk])].append(member)
        return list(classes.values())

    def render(self, member: Member, *, with_panel: bool = False) -> list[str]:
        """`member` decides only which Spaces and documents are named."""
        parts = list(self._drawn_events(member))
        return parts + list(map(panel_entry, self._cards.values())) if with_panel else parts

    def _openable_documents(self, member: Member) -> dict[UUID, Document]:
        if not self._document_ids:
            return {}
        return Document.objects.visible_to(member).only("title").in_bulk(self._document_ids)

    def _drawn_events(self, member: Member) -> Iterator[str]:
        spaces = openable_spaces(member, self._tasks)
        documents = self._openable_documents(member)
        for event in self._events:
            context: dict[str, object]
            if card := self._cards.get(event.pk):
                name, context = "card", {"card": card, "task": card.task, "spaces": spaces}
            elif event.type in NOTES:
                document_id = self._document_id(event)
                name = "note"
                context = {
                    "symbol": NOTES[event.type],
                    "proposal": self._proposal(event),
                    "document": documents.get(document_id) if document_id else None,
                }
            else:
                draw = _draw_cached if len(event.body) <= MAX_CACHED else _draw_spoken
                yield draw(event, event.change)
                continue
            yield render_to_string(f"pages/events/{name}.html", {"event": event, **context})


def _draw_spoken(event: Event, change: int) -> str:
    """It looks the same to every reader until its `change` moves, which makes that a cache key."""
    return render_to_string("pages/events/spoken.html", {"event": event, **spoken(event)})


_draw_cached = lru_cache(maxsize=2000)(_draw_spoken)


def spoken(event: Event, limit: int = MAX_MESSAGE_LENGTH) -> dict[str, object]:
    """Only an agent's text can pass the limit. The rest of it is on its task's page."""
    return {
        "frame": FRAMES.get(event.type),
        "text": event.body[:limit],
        "is_cut": len(event.body) > limit,
        "event_url": f"/rooms/{event.room_id}/events/{event.pk}",
    }
