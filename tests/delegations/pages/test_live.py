import json
from contextlib import contextmanager

import httpx
import pytest
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext

from artifactbridge.workspaces import members
from delegations.pages.live import reads
from delegations.triggers.messages import post_message
from rooms import actions
from rooms.models import Event
from spaces.catalog.actions import create_space


def say(member, room, body):
    return post_message(member=member, room_id=room.pk, body=body).event


def decoded(delivery):
    return json.loads(delivery.message.removeprefix(b"data: "))


@pytest.fixture
def reader(signed_in):
    return lambda member: reads.sign_in(signed_in(member).session.session_key)


def test_a_change_is_read_once_for_each_class_of_reader(
    reader, member, make_member, room, make_agent, start
):
    make_agent()
    start(space_id=create_space(owner=member, name="Mergers").pk)
    followers = [(reader(person), 0) for person in (member, *(make_member() for _ in range(12)))]

    def deliver(some):
        with CaptureQueriesContext(connection) as queries:
            return reads.deliveries(room.pk, some), len(queries)

    (own, *others), count = deliver(followers)
    assert count == deliver(followers[:2])[1]
    assert b"Mergers" in own.message
    assert all(other is others[0] for other in others)
    assert b"Mergers" not in others[0].message
    assert b"Uses a Space you can't open" in others[0].message


def test_catching_up_has_no_gaps_or_doubles(reader, member, room, monkeypatch):
    monkeypatch.setattr(reads, "EVENTS_A_MESSAGE", 3)
    events = [say(member, room, f"Note {number}.") for number in range(8)]
    Event.objects.filter(pk=events[2].pk).update(change=events[3].change)
    Event.objects.filter(pk=events[4].pk).update(change=events[3].change)
    me, cursor, parts = reader(member), 0, []
    while delivery := reads.deliveries(room.pk, [(me, cursor)])[0]:
        cursor = delivery.cursor
        parts += decoded(delivery)["parts"]
    assert [sum(event.body in part for part in parts) for event in events] == [1] * 8
    assert decoded(reads.deliveries(room.pk, [(me, cursor + 1)])[0])["type"] == "stale"


@pytest.mark.parametrize("loss", ["room", "workspace", "session", "password"])
def test_losing_access_ends_delivery_at_once(signed_in, admin, member, colleague, loss):
    room = actions.create_room(member=member, title="Pay", private=True, member_ids=[colleague.pk])
    client = signed_in(colleague)
    follower, news = (reads.sign_in(client.session.session_key), 0), reads.News()
    say(member, room, "Before")
    assert b"Before" in reads.deliveries(room.pk, [follower])[0].message
    assert b"Pay" in news.since(room.created_at, [follower[0]])[0]

    if loss == "room":
        actions.share_room(member=member, room_id=room.pk, member_ids=[])
    elif loss == "workspace":
        members.remove_member(actor=admin, member_id=colleague.pk)
    elif loss == "session":
        client.logout()
    else:
        colleague.user.set_password("another one")
        colleague.user.save()
    say(member, room, "After")
    assert decoded(reads.deliveries(room.pk, [follower])[0])["type"] == "gone"
    assert news.since(room.created_at, [follower[0]]) == [b""]


@pytest.fixture
def stream(server, signed_in):
    @contextmanager
    def follow(member, query):
        session = {settings.SESSION_COOKIE_NAME: signed_in(member).session.session_key}
        with httpx.stream(
            "GET", f"{server.url}/live?{query}", cookies=session, timeout=30
        ) as reply:
            yield (json.loads(line[6:]) for line in reply.iter_lines() if line)

    return follow


def first(updates, type):
    return next(update for update in updates if update["type"] == type)


def test_the_stream_over_a_socket(server, stream, rest, member, colleague, outsider, room):
    say(member, room, "Earlier")
    with stream(colleague, f"room={room.pk}:0") as updates:
        assert "Earlier" in first(updates, "room")["parts"][0]
        rest(member).post(f"/rooms/{room.pk}/messages", json={"body": "Look, @Colleague"})
        assert first(updates, "inbox")["member"] == str(colleague.pk)
    with stream(outsider, f"room={room.pk}:0") as updates:
        assert [next(updates)["type"], next(updates)["type"]] == ["online", "gone"]
    assert "signed-out" in httpx.get(f"{server.url}/live").text
    assert httpx.get(f"{server.url}/live?room=1").status_code == 400


def test_streams_close_on_shutdown(server, stream, member, room):
    with stream(member, f"room={room.pk}:0") as updates:
        first(updates, "online")
        before = server.log.stat().st_size
        try:
            server.stop()
            # The server's last resort, once it has waited for streams in vain, is logged.
            assert "ERROR" not in server.log.read_bytes()[before:].decode()
        finally:
            server.start()


def test_erasing_a_request_redraws_the_card_that_quotes_it(
    reader, member, room, make_agent, start, reply
):
    make_agent()
    task = reply(start("@Hermes Use hunter2"))
    room.refresh_from_db()

    actions.erase_event(member=member, room_id=room.pk, event_id=task.request_id)

    [delivery] = reads.deliveries(room.pk, [(reader(member), room.last_change)])
    drawn = "".join(decoded(delivery)["parts"])
    assert (f'data-task="{task.pk}"' in drawn, "hunter2" in drawn) == (True, False)
