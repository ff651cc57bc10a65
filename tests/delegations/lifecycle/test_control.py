"""The queue, cancelling, and what ends a task's authority."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from artifactbridge.workspaces.models import Member
from rooms import actions as rooms
from rooms.access import lock_room
from rooms.models import Event, Room
from tests.peers.hermes import Hermes
from tests.peers.scripted import HangUp, ScriptedPeer
from tests.peers.sdk_agent import SdkAgent
from tests.peers.wire import render_task
from tests.processes import eventually


def test_the_queue_is_first_in_first_out_and_an_answer_goes_to_the_front(connect, ask):
    hermes = connect(Hermes(), max_concurrency=1)
    asking, second, third = [ask(f"@Hermes Task {name}") for name in "ABC"]
    third.reaches("queued", queue_position=2, note="waiting_for_slot")
    hermes.next_turn().finish("[INPUT_REQUIRED] Which?")
    turn = hermes.next_turn()
    assert turn.text.endswith("Task B")

    asking.post("answer", body="That one")
    asking.reaches("queued", queue_position=1)
    third.reaches("queued", queue_position=2)
    turn.finish("Done")

    assert "That one" in hermes.next_turn().text
    second.reaches("answered")


@pytest.mark.parametrize(("kind", "stop"), [(Hermes, "may_be_running"), (SdkAgent, "stopped")])
def test_cancel_revokes_at_once_and_stopping_is_a_separate_fact(connect, ask, kind, stop):
    agent = connect(kind())
    task = ask()
    turn = agent.next_turn()

    canceled = task.post("cancel").json()

    assert canceled["state"] == "canceled"
    assert turn.call("read_room") == {"error": "credential_revoked", "status": 403}
    task.reaches("canceled", stop=stop, holds_slot=False, result=None)
    assert task.events("task_result") == []


def test_a_canceled_task_that_was_queued_is_never_sent(connect, ask):
    hermes = connect(Hermes(), max_concurrency=1)
    _, canceled, last = ask(), ask("@Hermes Never"), ask("@Hermes Last")
    assert canceled.post("cancel").json()["stop"] == "not_running"
    hermes.next_turn().finish("Done")
    assert hermes.next_turn().text.endswith("Last")
    last.reaches("running")


def test_a_peer_with_no_cancel_frees_the_slot(connect, ask):
    peer = connect(ScriptedPeer())
    working = render_task("t", "c", "WORKING")
    peer.on |= {"SendMessage": {"task": working}, "GetTask": working}
    task = ask()
    task.reaches("running")
    task.post("cancel")
    task.reaches("canceled", stop="may_be_running", holds_slot=False)


def test_an_unconfirmed_cancel_holds_its_slot_until_an_admin_releases_it(connect, ask, rest, admin):
    peer = connect(ScriptedPeer(), max_concurrency=1)
    peer.on |= {"SendMessage": HangUp(), "ListTasks": {"tasks": []}}
    task, waiting = ask(), ask()
    task.reaches("delivery_uncertain")
    assert rest(admin).post(f"/delegations/{task.id}/release").status_code == 409
    task.post("cancel")
    task.reaches("canceled", stop="requested", holds_slot=True)
    waiting.reaches("queued", note="waiting_for_slot")
    peer.on["SendMessage"] = {"task": render_task("t", "c", "COMPLETED", "Done")}

    assert task.post("release").status_code == 403
    assert rest(admin).post(f"/delegations/{task.id}/release").json()["stop"] == "released"
    waiting.reaches("answered")


def test_who_may_cancel_and_what_an_admin_learns_of_a_private_room(
    hermes, ask, rest, member, colleague, admin, outsider
):
    private = rooms.create_room(
        member=member, title="Secret", private=True, member_ids=[colleague.pk]
    )
    task = ask(room=private)
    for action in ["reconcile", "cancel"]:
        path = f"/delegations/{task.id}/{action}"
        assert rest(colleague).post(path).status_code == 403
        assert rest(outsider).post(path).status_code == 404
        seen = rest(admin).post(path).json()
        assert seen.keys() == {"id", "state", "label", "sender", "created_at"}
    assert seen["state"] == "canceled"
    assert rest(admin).get(f"/delegations/{task.id}/timeline").status_code == 404
    assert rest(admin).get("/delegations").json()["results"] == []


def test_closing_the_room_ends_its_tasks(hermes, ask, rest, member, room):
    task = ask()
    turn = hermes.next_turn()
    rest(member).post(f"/rooms/{room.pk}/close")

    assert turn.call("read_room") == {"error": "room_closed", "status": 403}
    task.reaches("canceled", note="room_closed", holds_slot=False)
    rest(member).post(f"/rooms/{room.pk}/reopen")
    assert turn.call("read_room")["status"] == 403


def test_losing_the_room_ends_only_that_senders_tasks(hermes, ask, rest, member, colleague, room):
    theirs, mine = ask(sender=colleague), ask()
    rest(member).patch(f"/rooms/{room.pk}", json={"visibility": "private"})

    lost = rest(member).get(f"/delegations/{theirs.id}").json()
    assert (lost["state"], lost["note"]) == ("canceled", "sender_lost_access")
    mine.reaches("running")


def test_access_ends_with_the_membership_even_if_no_signal_is_sent(hermes, ask, member):
    ask()
    turn = hermes.next_turn()
    assert turn.call("read_room")["ok"]
    Member.objects.filter(pk=member.pk).update(removed_at=member.created_at)
    assert turn.call("read_room") == {"error": "credential_revoked", "status": 403}


def test_erasing_a_request_cancels_it_if_unsent_and_clears_the_brief(
    connect, ask, rest, member, room
):
    hermes = connect(Hermes(), max_concurrency=1)
    _, unsent = ask("@Hermes password one"), ask("@Hermes password two")
    turn = hermes.next_turn()
    for event in Event.objects.filter(room=room, type="message"):
        rest(member).post(f"/rooms/{room.pk}/events/{event.pk}/erase")

    unsent.reaches("canceled", note="request_erased")
    assert "password" not in str([turn.call("read_brief"), turn.call("read_room")])


def test_a_write_that_races_a_cancel_commits_before_it_or_is_refused(connect, ask, rest, member):
    hermes = connect(Hermes(), requests_per_minute=1000)
    for _ in range(3):
        task = ask()
        turn = hermes.next_turn()
        headers = {
            "Authorization": f"Bearer {hermes.credential}",
            "X-ArtifactBridge-Delegation-Token": turn.token,
        }
        accepted, under_way = [], threading.Event()

        def keep_writing(headers=headers, accepted=accepted, under_way=under_way):
            arguments = {"kind": "message", "body": "x"}
            params = {"name": "artifactbridge_delegation_contribute", "arguments": arguments}
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            for _ in range(500):
                reply = rest(member).post(hermes.tools_url, json=call, headers=headers)
                if reply.status_code != 200 or reply.json()["result"]["isError"]:
                    return reply.text
                accepted.append(reply)
                under_way.set()
            return "never refused"

        with ThreadPoolExecutor(6) as pool:
            writers = [pool.submit(keep_writing) for _ in range(6)]
            eventually(under_way.is_set)
            task.post("cancel")
            at_cancel = len(task.events("message"))

        assert all("credential_revoked" in writer.result() for writer in writers)
        assert len(task.events("message")) == len(accepted) == at_cancel
        names = [step["name"] for step in task.timeline() if step["kind"] != "refusal"]
        assert set(names[names.index("canceled") :]) == {"canceled"}


@pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has one lock for everything")
def test_a_member_and_an_agent_can_be_removed_at_once(hermes, ask, rest, admin, member):
    rest(admin).post(f"/agents/{hermes.agent_id}/pause")
    created = [rooms.create_room(member=admin, title="Room") for _ in range(2)]
    first, second = sorted(created, key=lambda room: room.pk)
    # A member's tasks' Rooms are locked before those that they own; an agent's in order of id.
    Room.objects.filter(pk=first.pk).update(owner=member)
    ask(room=first, sender=admin)
    ask(room=second, sender=member)

    def waiting():
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_stat_clear_snapshot()")
            cursor.execute(
                "SELECT count(*) FROM pg_stat_activity"
                " WHERE datname = current_database() AND wait_event_type = 'Lock'"
            )
            return cursor.fetchone()[0]

    removals = []
    with ThreadPoolExecutor(2) as pool, transaction.atomic():
        lock_room(second.pk)
        for path in (f"/members/{member.pk}", f"/agents/{hermes.agent_id}"):
            removals.append(pool.submit(rest(admin).delete, path))
            eventually(lambda: waiting() >= len(removals))

    assert [removal.result().status_code for removal in removals] == [204, 204]
