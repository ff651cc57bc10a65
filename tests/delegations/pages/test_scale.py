"""Pages over a million events, and a thousand streams. `pytest -m slow -s` prints the figures."""

import asyncio
import time
from pathlib import Path
from statistics import median

import pytest
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext

from delegations.lifecycle.models import Delegation
from delegations.pages.models import IndexedEvent
from delegations.pages.tasks import index_messages
from rooms.actions import create_room
from rooms.models import Event, Room

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
EVENTS, TASKS, STREAMS = 1_000_000, 100_000, 1000


def numbers(count):
    return f"WITH RECURSIVE ns(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM ns WHERE n < {count})"


def uuid_of(number):
    if connection.vendor == "sqlite":
        return f"printf('%%032x', {number})"
    return f"lpad(to_hex({number}), 32, '0')::uuid"


def seconds_ago(seconds):
    if connection.vendor == "sqlite":
        return f"datetime('now', '-' || ({seconds}) || ' seconds')"
    return f"now() - ({seconds}) * interval '1 second'"


def multiply(row, count, **columns):
    """Copies a row `count` times. `columns` are SQL over `n`, the copy's number."""
    meta = row._meta
    names = [field.column for field in meta.concrete_fields]
    values = [columns.get(name, f'original."{name}"') for name in names]
    quoted = ", ".join(f'"{name}"' for name in names)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {meta.db_table} ({quoted}) {numbers(count)} SELECT {', '.join(values)}"
            f" FROM {meta.db_table} original, ns WHERE original.id = %s",
            [meta.pk.get_db_prep_value(row.pk, connection)],
        )


def test_pages_do_not_slow_with_history(signed_in, admin, member, room, make_agent, start, reply):
    agent, idle = make_agent(), make_agent("Idle")
    task, quiet = reply(start()), create_room(member=member, title="Quiet")
    index_messages()
    multiply(task.request, EVENTS, id=uuid_of("n"), seq="n + 3", change="n + 100")
    Room.objects.filter(pk=room.pk).update(last_seq=EVENTS + 3, last_change=EVENTS + 100)
    multiply(task, TASKS, id=uuid_of("n"), created_at=seconds_ago("n * 20"))
    multiply(IndexedEvent.objects.first(), EVENTS, id="n + 1000", event_id=uuid_of("n"))
    terms = "'sum up'" if connection.vendor == "sqlite" else "'sum up'::tsvector"
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO pages_terms (rowid, terms) {numbers(EVENTS)}"
            f" SELECT n + 1000, {terms} FROM ns"
        )
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")
    start()
    assert Event.objects.count() > EVENTS
    assert Delegation.objects.count() > TASKS

    url = room.get_absolute_url()
    paths = [url, f"{url}?at=500000", f"{url}/events?before=1000", f"{url}/mentions", "/rooms"]
    paths += [quiet.get_absolute_url(), task.get_absolute_url(), "/jump?q=sum", "/jump?q=rare"]
    filters = ["", "state=open", "state=failed", f"room={quiet.pk}", f"sender={admin.pk}"]
    filters += [f"agent={agent.pk}", f"agent={idle.pk}", f"agent={agent.pk}&state=failed"]
    paths += [f"/tasks?{query}" for query in filters]
    for person, pages in {member: paths, admin: ["/tasks", "/tasks/overview?days=30"]}.items():
        client = signed_in(person)
        for path in pages:
            times = []
            for _ in range(3):
                began = time.process_time(), time.perf_counter()
                with CaptureQueriesContext(connection) as queries:
                    assert client.get(path).status_code == 200
                times.append((time.process_time() - began[0], time.perf_counter() - began[1]))
            assert len(queries) <= 20
            cpu, wall = (1000 * median(column) for column in zip(*times, strict=True))
            slowest = max(queries, key=lambda query: float(query["time"]))
            print(f"{cpu:5.0f} ms CPU {wall:5.0f} ms {len(queries):3} queries  {path}")
            if float(slowest["time"]) > 0.1:
                print(f"      {slowest['time']} s: …{slowest['sql'][-300:]}")


def usage(pid):
    """A process's threads, memory in MB and processor seconds, from Linux's /proc."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[17]), int(fields[21]) * 4096 / 1e6, (int(fields[11]) + int(fields[12])) / 100


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="Measures through /proc.")
def test_a_thousand_streams(server, signed_in, rest, member, make_member, room):
    readers = [signed_in(make_member()).session.session_key for _ in range(STREAMS)]
    client, pid = rest(member), server.popen.pid

    async def follow(session_key):
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        cookie = f"Cookie: {settings.SESSION_COOKIE_NAME}={session_key}"
        writer.write(f"GET /live?room={room.pk}:0 HTTP/1.1\r\nHost: x\r\n{cookie}\r\n\r\n".encode())
        await reader.readuntil(b'"online"')
        return reader, writer

    async def reach_all(streams, body):
        began = time.perf_counter()
        client.post(f"/rooms/{room.pk}/messages", json={"body": body})
        for reader, _ in streams:
            await reader.readuntil(body.encode())
        return time.perf_counter() - began

    async def measure():
        streams = [await follow(readers[0])]
        await reach_all(streams, "Warm")
        threads, memory, _ = usage(pid)
        streams += [await follow(key) for key in readers[1:]]
        await reach_all(streams, "Caught up")
        await asyncio.sleep(2)
        before = usage(pid)[2]
        await asyncio.sleep(15)
        idle = usage(pid)[2]
        waits = [await reach_all(streams, f"Message {number}.") for number in range(10)]
        after = usage(pid)
        print(
            f"{STREAMS} streams: {after[1] - memory:.0f} MB, {after[0] - threads} more threads,"
            f" {(idle - before) / 15:.1%} of a core idle; a message reaches all in"
            f" {1000 * median(waits):.0f} ms, for {100 * (after[2] - idle):.0f} ms of CPU"
        )
        assert after[0] - threads < 20
        for _, writer in streams:
            writer.close()

    asyncio.run(measure())
