"""Tells the Room in which a proposal was made what became of it."""

from rooms.access import lock_room
from rooms.events import Author, append_event, mark_changed
from rooms.models import EventType
from spaces.library.models import Proposal


def announce_decision(proposal: Proposal) -> None:
    """The reason stays on the proposal: not everyone in the Room can open its document."""
    if proposal.room_id is None or proposal.decided_by is None:
        return
    room = lock_room(proposal.room_id)
    ids = {"proposal_id": str(proposal.pk), "document_id": str(proposal.document_id)}
    announcements = room.events.filter(type=EventType.PROPOSAL, data__proposal_id=str(proposal.pk))
    announcement_id = announcements.order_by("-seq").values_list("pk", flat=True).first()
    mark_changed(room, announcement_id)
    if not room.is_closed:
        append_event(
            room,
            EventType.DECISION,
            Author.of(proposal.decided_by),
            delegation_id=proposal.delegation_id,
            in_reply_to_id=announcement_id,
            data=ids | {"status": proposal.status},
        )
