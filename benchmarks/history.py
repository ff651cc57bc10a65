"""A long past for a team, made by copying the rows of one real task far faster than the ORM."""

from collections import defaultdict
from datetime import timedelta
from functools import cache
from uuid import uuid4

from django.db import connection, transaction
from django.db.models import Max

from artifactbridge.inbox.models import Item
from artifactbridge.workspaces.models import AuditEntry
from benchmarks.team import chance, sentence
from delegations.pages.models import IndexedEvent, IndexedRoom
from delegations.pages.search import messages
from rooms.actions import create_room
from rooms.models import Room
from tests.seeding import add_documents

# Each task comes with ten events and a document, at a steady pace, so more tasks go further back.
CHAT_PER_TASK, TASKS_PER_ROOM, PACE = 7, 50, timedelta(minutes=5)
CHUNK = 2000


class Copies:
    def __init__(self):
        self._rows = defaultdict(list)
        self._columns = cache(lambda original: self._stored(original, vars(original)))

    def _stored(self, original, values):
        fields = original._meta.concrete_fields
        return {
            field.column: field.get_db_prep_save(values[field.attname], self._database)
            for field in fields
            if field.attname in values and field is not original._meta.auto_field
        }

    @property
    def _database(self):
        return transaction.get_connection()

    def add(self, original, **changes):
        row = self._columns(original) | self._stored(original, changes)
        self._rows[original._meta.db_table, tuple(row)].append(list(row.values()))

    def save(self):
        with connection.cursor() as cursor:
            for (table, columns), rows in self._rows.items():
                names, marks = '", "'.join(columns), ", ".join(["%s"] * len(columns))
                cursor.executemany(f'INSERT INTO {table} ("{names}") VALUES ({marks})', rows)
        self._rows.clear()


class History:
    """Half of it is in the team's first Room, and half in ever more Rooms."""

    def __init__(self, team, task, library):
        self.team, self.task, self.library, self.tasks = team, task, library, 0
        self.steps = list(task.steps.all())
        self.item = Item.objects.get(subject=task.inbox_subject)
        self.audit_entry = AuditEntry.objects.earliest("created_at")
        self.bodies = [sentence() for _ in range(500)]
        self.copies = Copies()

    def grow_to(self, tasks):
        if connection.vendor == "sqlite":
            # Random ids touch every page of an index. Only this connection gets the large cache.
            connection.cursor().execute("PRAGMA cache_size = -2000000")
        self._index_real_events()
        for first in range(self.tasks, tasks, CHUNK):
            self._add(range(first, min(first + CHUNK, tasks)))
            if connection.vendor == "sqlite":
                # The server writes between two chunks, which would keep the log from restarting.
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self.tasks = tasks
        if connection.vendor == "postgresql":
            # As autovacuum would.
            connection.cursor().execute("VACUUM ANALYZE")

    def _index_real_events(self):
        while behind := list(messages.rooms_behind()):
            for room_id, seq in behind:
                messages.index_next_events(room_id, seq)

    @transaction.atomic
    def _add(self, numbers):
        rooms, said = [Room.objects.get(pk=self.team.rooms[0].pk)], []
        for number in numbers[::TASKS_PER_ROOM]:
            title, private = f"Project {number}", chance.random() < 0.25
            rooms.append(create_room(member=self.team.admin, title=title, private=private))
        for number in numbers:
            self._add_task(number, chance.choice(rooms[1:]) if number % 2 else rooms[0], said)
        self.copies.save()
        for room in rooms:
            room.save(update_fields=["last_seq", "last_change"])
            IndexedRoom.objects.update_or_create(room=room, defaults={"seq": room.last_seq})
        first = (IndexedEvent.objects.aggregate(last=Max("pk"))["last"] or 0) + 1
        IndexedEvent.objects.bulk_create(IndexedEvent(event_id=event_id) for event_id, _ in said)
        terms = cache(messages.terms_of)
        messages.store_terms([(pk, terms(body)) for pk, (_, body) in enumerate(said, first)])
        add_documents(self.team.admin, numbers, self.library.folder_ids)

    def _add_task(self, number, room, said):
        task, task_id, at = self.task, uuid4(), self.task.created_at - PACE * (number + 1)

        def event(original, body, **changes):
            room.last_seq, room.last_change = room.last_seq + 1, room.last_change + 1
            place = {"room_id": room.pk, "seq": room.last_seq, "change": room.last_change}
            event_id = uuid4()
            self.copies.add(original, id=event_id, created_at=at, body=body, **place, **changes)
            if body:
                said.append((event_id, body))
            return event_id

        for _ in range(CHAT_PER_TASK):
            event(task.request, chance.choice(self.bodies), delegation_id=None)
        agent = chance.choice(self.team.agents)
        self.copies.add(
            task,
            id=task_id,
            room_id=room.pk,
            agent_id=agent.pk,
            executor_id=agent.executor_id,
            context_id=f"ab-{task_id.hex}",
            request_id=event(task.request, chance.choice(self.bodies)),
            card_id=event(task.card, "", delegation_id=task_id),
            outcome_id=event(task.outcome, chance.choice(self.bodies), delegation_id=task_id),
            **dict.fromkeys(["created_at", "started_at", "sent_at"], at),
            finished_at=at + timedelta(seconds=chance.uniform(1, 600)),
        )
        for step in self.steps:
            self.copies.add(step, delegation_id=task_id, at=at)
        # Nobody clears their Inbox, which is its worst case.
        about = {"subject": f"task:{task_id}", "audience_id": room.audience_id}
        self.copies.add(self.item, id=uuid4(), created_at=at, **about)
        self.copies.add(self.audit_entry, id=uuid4(), created_at=at)
