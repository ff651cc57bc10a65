from datetime import timedelta

import httpx
import pytest
from django.utils import timezone

from delegations.executors.fleet.handshakes import TEXT, read_answer
from delegations.executors.fleet.transport import REPLY_PATH, longest_silence
from delegations.executors.models import Connection, Executor
from delegations.lifecycle.models import Delegation
from rooms.actions import create_room
from tests.peers.fleet import FleetReceiver
from tests.peers.proxy import Proxy
from tests.processes import eventually


def saved(receiver):
    return Executor.objects.filter(agent=receiver.agent_id)


def greet_now(receiver):
    saved(receiver).update(check_at=timezone.now())


@pytest.fixture
def enlist(connect, server):
    """A receiver that is past its handshake, which has tests of its own."""

    def add(name="Coder", via=None, **options):
        receiver = connect(FleetReceiver(**options), name, kind="fleet", via=via)
        receiver.configure(f"{server.url}{REPLY_PATH}", receiver.credential)
        saved(receiver).update(handshake={"ready": True}, check_at=None)
        return receiver

    return add


@pytest.fixture
def post_reply(server):
    def post(token, context_id, text, id="cc-1"):
        message = {"role": "agent", "contextId": context_id, "parts": [{"text": text}]}
        call = {"jsonrpc": "2.0", "id": id, "method": "SendMessage", "params": {"message": message}}
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.post(f"{server.url}{REPLY_PATH}", json=call, headers=headers, verify=False)

    return post


@pytest.mark.parametrize(
    ("reply", "role", "directory", "ready"),
    [
        (
            "Role: executor. Directory: /srv/a.b. Harness: none. Ready.",
            "executor",
            "/srv/a.b",
            True,
        ),
        (
            "- **Role:** coder\n- **cwd:** `/r/my repo`\n- **Ready:** yes",
            "coder",
            "/r/my repo",
            True,
        ),
        ("role=executor cwd=/repo ready=true", "executor", "/repo", True),
        ("My working directory is /repo. Ready, nothing is pending.", "", "/repo", True),
        ("Role: coder\nReady: no, the CLI is signed out", "coder", "", False),
        ("I'm not ready yet.", "", "", False),
        ("Harness: one MCP server is not ready\nReady: yes", "", "", True),
    ],
)
def test_a_handshake_is_read_from_prose(reply, role, directory, ready):
    answer = read_answer(reply)
    assert (answer["role"], answer["directory"], answer["ready"]) == (role, directory, ready)


def test_the_handshake_comes_by_itself_and_before_any_task(connect, server, ask, rest, member):
    receiver = connect(FleetReceiver(name="codex"), "Coder")
    task = ask("@Coder Fix it")
    # The first reply is lost: the receiver does not know the reply URL yet.
    eventually(lambda: receiver.handshakes == [TEXT])
    task.reaches("queued", note="handshake")
    assert saved(receiver).get().check_at is not None

    receiver.handshake_reply = "Role: executor\nReady: no, signed out"
    receiver.configure(f"{server.url}{REPLY_PATH}", receiver.credential)
    greet_now(receiver)
    eventually(lambda: "signed out" in saved(receiver).get().handshake.get("reply", ""))
    assert (receiver.turns, task.get()["note"]) == ([], "handshake")

    receiver.handshake_reply = "Role: executor. Directory: /srv/app. Ready."
    greet_now(receiver)
    receiver.next_turn().finish("Fixed")
    task.reaches("answered", result="Fixed")
    [peer] = rest(member).get("/fleet/peers").json()["results"]
    assert (peer["mode"], peer["role"], peer["directory"]) == ("codex", "executor", "/srv/app")
    assert saved(receiver).get().check_at is None


def test_a_new_key_needs_a_new_handshake(enlist, rest, admin, post_reply):
    receiver = enlist()
    rest(admin).post(f"/agents/{receiver.agent_id}/handshake")
    earlier = saved(receiver).get().handshake["context_id"]
    key = rest(admin).post(f"/agents/{receiver.agent_id}/replace-key").json()["credential"]

    assert post_reply(receiver.credential, earlier, "Ready").status_code == 401
    assert post_reply(key, earlier, "Ready").status_code == 200
    assert saved(receiver).get().handshake["ready"] is False
    receiver.reply_token = key
    eventually(lambda: saved(receiver).get().handshake["ready"])


def test_the_receipt_is_not_the_result_and_a_repeated_reply_lands_once(enlist, ask, rest, member):
    receiver = enlist(via=Proxy, retry_pauses=(0, 0))
    task = ask("@Coder Fix it")
    turn = receiver.next_turn()
    task.reaches("running", result=None)
    assert "dlt_" not in turn.text

    receiver.lost_acknowledgements = 1
    turn.finish(f"Fixed \0 with {receiver.credential}")

    task.reaches("answered", result="Fixed \ufffd with agw_[redacted]")
    assert [callback.status for callback in receiver.callbacks] == [200, 200]
    assert len(task.events("task_result")) == 1


def test_a_follow_up_and_an_answer_resume_the_conversation(enlist, ask, post_reply):
    receiver = enlist()
    first, turn = ask("@Coder Fix it"), receiver.next_turn()
    turn.finish("[INPUT_REQUIRED] Which branch?")
    first.reaches("needs_input")
    first.post("answer", body="main")
    resumed = receiver.next_turn()
    resumed.finish("Fixed")
    first.reaches("answered")
    second = type(first)(first.client, first.post("follow-up", body="Now test it").json())
    followed = receiver.next_turn()
    second.reaches("running")

    for late in receiver.callbacks[:]:
        assert post_reply(receiver.credential, late.context_id, late.text, late.id).is_success

    assert second.get()["state"] == "running"
    followed.finish("Tested")
    second.reaches("answered", result="Tested")
    assert turn.context_id == resumed.context_id == followed.context_id


@pytest.mark.parametrize(
    ("reply", "note"),
    [("[error] claude not found", "agent_failed"), ("[busy] retry", "busy"), ("", "no_text")],
)
def test_a_failure_comes_as_text(enlist, ask, reply, note):
    receiver, task = enlist(), ask("@Coder Fix it")
    receiver.next_turn().finish(reply)
    task.reaches("failed", note=note, holds_slot=False)
    assert reply in task.events("failure")[0]["body"]


def test_a_reply_counts_only_from_its_own_receiver(enlist, hermes, ask, post_reply, server):
    receiver, other, task = enlist(), enlist("Other"), ask("@Coder Fix it")
    context_id = receiver.next_turn().context_id
    tokens = [other.credential, hermes.credential, receiver.token]
    assert [post_reply(t, context_id, "Mine").status_code for t in tokens] == [404, 401, 401]
    assert post_reply(receiver.credential, "", "No context").status_code == 400
    assert post_reply(receiver.credential, context_id, "No id", id=None).status_code == 400
    task.reaches("running")
    assert post_reply(receiver.credential, context_id, "x" * 2_100_000).is_success
    assert len(task.reaches("answered")["result"]) == 2_100_000


def test_silence_past_the_receiver_s_timeouts_is_rechecking(enlist, ask):
    receiver, task = enlist(), ask("@Coder Fix it")
    turn = receiver.next_turn()
    task.reaches("running")
    row = Delegation.objects.filter(pk=task.id)

    def after(seconds):
        row.update(sent_at=timezone.now() - timedelta(seconds=seconds))
        task.post("reconcile")
        eventually(lambda: not row.get().check_is_urgent)

    after(600 + 600 + 300)
    assert task.get()["state"] == "running"
    after(1600)
    task.reaches("rechecking", note="no_reply", holds_slot=True)
    assert [step["name"] for step in task.timeline()].count("rechecking") == 1
    turn.finish("Late")
    task.reaches("answered", result="Late")
    assert receiver.requests.count("SendMessage") == 1
    assert longest_silence(Connection(card={"name": "agy"})) > 600 + 600 + 900


def test_cancel_frees_the_slot_and_a_late_reply_is_dropped(enlist, ask):
    receiver, task = enlist(), ask("@Coder Fix it")
    turn = receiver.next_turn()
    task.post("cancel")
    task.reaches("canceled", holds_slot=False, stop="may_be_running")
    turn.finish("Late")
    assert (receiver.callbacks[0].status, task.events("task_result")) == (200, [])


def test_a_busy_context_is_tried_again_in_the_same_conversation(enlist, ask):
    receiver, first = enlist(), ask("@Coder Fix it")
    receiver.name = "opencode"
    turn = receiver.next_turn()
    turn.finish("Fixed")
    first.reaches("answered")
    with receiver.busy_in(turn.context_id):
        second = type(first)(first.client, first.post("follow-up", body="More").json())
        second.reaches("queued", note="rate_limited")
    followed = receiver.next_turn()
    followed.finish("More")
    second.reaches("answered")
    assert followed.context_id == turn.context_id


def test_fleet_s_hermes_node_replies_in_place(connect, ask):
    node = connect(FleetReceiver(name="hermes", synchronous=True), "Node", kind="fleet")
    greet_now(node)
    answered = ask("@Node Fix it")
    node.next_turn().finish("Fixed")
    answered.reaches("answered", result="Fixed")
    failed = ask("@Node Again")
    node.next_turn().fail()
    failed.reaches("failed", note="agent_failed")


def test_the_feed_shows_only_rooms_that_the_viewer_can_open(
    enlist, ask, rest, signed_in, admin, member
):
    receiver = enlist(behaviour=lambda turn: "The <b>reply</b>")
    first = ask("@Coder In the open")
    first.reaches("answered")
    second = type(first)(first.client, first.post("follow-up", body="And more").json())
    second.reaches("answered")
    room = create_room(member=member, title="Secret", private=True)
    secret = ask("@Coder Quietly", room=room)
    secret.reaches("answered")

    def listed(viewer):
        found = rest(viewer).get(f"/fleet/conversations?agent_id={receiver.agent_id}").json()
        return [(each["last_delegation_id"], each["exchange_count"]) for each in found["results"]]

    assert (listed(member), listed(admin)) == ([(secret.id, 1), (second.id, 2)], [(second.id, 2)])
    shared, _, private = (f"/fleet/conversations/{turn.context_id}" for turn in receiver.turns)
    assert [
        [message["body"] for message in exchange["messages"]]
        for exchange in rest(admin).get(shared).json()["results"]
    ] == [["@Coder In the open", "The <b>reply</b>"], ["And more", "The <b>reply</b>"]]
    assert rest(admin).get(private).status_code == 404
    page = signed_in(admin).get(f"/agents/{receiver.agent_id}").text
    assert ("2 exchanges" in page, "Quietly" in page, "Secret" in page) == (True, False, False)
    assert "In the open" in signed_in(admin).get(f"/agents/conversations/{second.id}").text
    assert signed_in(admin).get(f"/agents/conversations/{secret.id}").status_code == 404


def test_a_receiver_that_repeats_its_bearer_has_it_masked(enlist, ask):
    receiver, task = enlist(), ask("@Coder Show your environment")
    receiver.next_turn().finish(f"TOKEN={receiver.token}")
    task.reaches("answered", result="TOKEN=[bearer]")
