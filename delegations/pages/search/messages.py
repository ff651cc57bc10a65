"""Full-text search over what was said in Rooms. Indexing follows each write, never delays it."""

from uuid import UUID

from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Coalesce

from artifactbridge.core import fulltext
from artifactbridge.workspaces.models import Member
from delegations.pages.models import IndexedEvent, IndexedRoom
from rooms.access import lock_room
from rooms.models import Event, Room
from spaces.library.text import terms

EVENTS_A_BATCH = 200
MAX_INDEXED_CHARACTERS = 50_000

_SEARCH = {
    "sqlite": """
        SELECT event.id FROM pages_terms hit
        CROSS JOIN pages_indexedevent entry CROSS JOIN rooms_event event
        WHERE hit.pages_terms MATCH %s AND {allowed} ORDER BY hit.rowid DESC LIMIT %s""",
    "postgresql": """
        SELECT event.id FROM ({matches}) hit, LATERAL (
            SELECT event.id FROM pages_indexedevent entry, rooms_event event
            WHERE {allowed} OFFSET 0
        ) event LIMIT %s""",
}


def search_messages(member: Member, query: str, limit: int) -> list[Event]:
    """The latest events that hold every word, in Rooms that the member can open."""
    words = terms.words(terms.fold(query), asking=True)
    if not words:
        return []
    room = Room.objects.visible_to(member).filter(pk=RawSQL("event.room_id", []))
    room_sql, values = room.values("pk").query.sql_with_params()
    statement = _SEARCH[connection.vendor].format(
        matches=fulltext.latest_first("pages_terms", "%s"),
        allowed=f"entry.id = hit.rowid AND event.id = entry.event_id AND ({room_sql}) IS NOT NULL",
    )
    wanted = [fulltext.all_of(words)] * (1 if connection.vendor == "sqlite" else 2)
    with connection.cursor() as cursor:
        cursor.execute(statement, [*wanted, *values, limit])
        ids = [event_id for (event_id,) in cursor.fetchall()]
    return list(Event.objects.filter(pk__in=ids).select_related("room").order_by("-created_at"))


def rooms_behind() -> QuerySet[Room, tuple[UUID, int]]:
    """Each Room with events still to index, and the last `seq` that was."""
    rooms = Room.objects.annotate(indexed_seq=Coalesce("indexed__seq", 0))
    return rooms.filter(last_seq__gt=F("indexed_seq")).values_list("pk", "indexed_seq")


def terms_of(body: str) -> str:
    return " ".join(set(terms.words(terms.fold(body[:MAX_INDEXED_CHARACTERS]))))


def store_terms(rows: list[tuple[int, str]]) -> None:
    fulltext.store("pages_terms", rows)


def index_next_events(room_id: UUID, after: int) -> None:
    batch = Event.objects.filter(room=room_id, seq__gt=after, seq__lte=after + EVENTS_A_BATCH)
    events = list(batch.order_by("seq").only("seq", "body"))
    words = {event.pk: terms_of(event.body) for event in events}
    with transaction.atomic():
        # Under the lock, an erasure comes wholly before this or wholly after.
        lock_room(room_id)
        progress, _ = IndexedRoom.objects.get_or_create(room_id=room_id, defaults={"seq": 0})
        if progress.seq != after or not events:
            return
        unerased = batch.filter(erased_at=None).values_list("pk", flat=True).order_by("seq")
        entries = IndexedEvent.objects.bulk_create(
            IndexedEvent(event_id=event_id) for event_id in unerased if words.get(event_id)
        )
        store_terms([(entry.pk, words[entry.event_id]) for entry in entries])
        progress.seq = events[-1].seq
        progress.save()


def forget(event: Event) -> None:
    for entry in IndexedEvent.objects.filter(event=event):
        fulltext.forget("pages_terms", entry.pk)
        entry.delete()
