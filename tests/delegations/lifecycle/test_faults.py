"""Whatever goes wrong between us and an agent, the state is true and nothing is sent twice."""

import pytest

from artifactbridge.core.queue import app
from delegations.executors.models import Agent
from delegations.lifecycle import calls, tasks
from delegations.lifecycle.models import Delegation
from delegations.lifecycle.starting import delegate
from tests.peers.hermes import Hermes
from tests.peers.proxy import Proxy
from tests.peers.scripted import (
    Drip,
    Endless,
    EventStream,
    HalfBody,
    HangUp,
    HtmlPage,
    ScriptedPeer,
    Stall,
)
from tests.peers.wire import RpcError, render_task
from tests.processes import eventually
from tests.work import Task


@pytest.fixture
def proxied(connect):
    """Hermes behind `proxied.proxy`."""
    hermes = Hermes()

    def via(peer):
        hermes.proxy = Proxy(peer)
        return hermes.proxy

    return connect(hermes, via=via)


def sends(peer):
    return sum(call.method == "SendMessage" for call in peer.requests)


@pytest.mark.parametrize(
    "fault",
    [
        HalfBody(),
        HalfBody(declare_length=False),
        HangUp(),
        Endless(),
        HtmlPage(504),
        HtmlPage(200),
        RpcError(-32603, "Internal error"),
    ],
    ids=lambda fault: type(fault).__name__,
)
def test_a_broken_reply_is_uncertain_until_a_check_finds_the_result(connect, ask, fault):
    peer = connect(ScriptedPeer())
    peer.on |= {"SendMessage": fault, "ListTasks": {"tasks": []}}
    task = ask()
    task.reaches("delivery_uncertain", holds_slot=True, result=None)

    def listed(params):
        return {"tasks": [render_task("t", params["contextId"], "COMPLETED", "Cut sh")]}

    peer.on |= {"ListTasks": listed, "GetTask": render_task("t", "", "COMPLETED", "The whole")}
    task.post("reconcile")

    task.reaches("answered", result="The whole")
    assert sends(peer) == 1


def test_one_byte_a_second_holds_nothing_up(connect, ask):
    peer = connect(ScriptedPeer())
    peer.on |= {
        "SendMessage": Drip(),
        "ListTasks": lambda params: {"tasks": [render_task("t", params["contextId"], "COMPLETED")]},
        "GetTask": render_task("t", "", "COMPLETED", "Done"),
    }
    ask().reaches("answered", result="Done")
    assert sends(peer) == 1


@pytest.mark.slow
def test_a_check_that_drips_meets_its_deadline(connect, ask):
    peer = connect(ScriptedPeer())
    peer.on |= {"SendMessage": {"task": render_task("t", "c", "WORKING")}, "GetTask": Drip()}
    assert "15 seconds" in ask().reaches("rechecking", note="unreachable", timeout=60)["detail"]


def test_a_stream_that_closes_early_finishes_nothing(connect, ask):
    working = render_task("t", "c", "WORKING")
    piece = {"artifactUpdate": {"taskId": "t", "artifact": {"parts": [{"text": "Half"}]}}}
    peer = connect(ScriptedPeer(streaming=True))
    peer.on |= {
        "SendMessage": {"task": working},
        "SubscribeToTask": EventStream([{"task": working}, piece]),
        "GetTask": working,
    }
    task = ask()
    eventually(lambda: sum(call.method == "SubscribeToTask" for call in peer.requests) >= 2)
    assert task.get()["state"] == "running"

    peer.on["GetTask"] = render_task("t", "c", "COMPLETED", "Whole")
    task.post("reconcile")
    task.reaches("answered", result="Whole")


def test_a_peer_with_no_list_stays_uncertain_and_is_never_resent(connect, ask):
    peer = connect(ScriptedPeer())
    peer.on["SendMessage"] = HangUp()
    task = ask()
    task.reaches("delivery_uncertain", action="reconcile")
    task.post("reconcile")
    eventually(lambda: sum(call.method == "ListTasks" for call in peer.requests) >= 2)

    assert "may run twice" in task.reaches("delivery_uncertain")["next_step"]
    assert sends(peer) == 1


def test_a_stalled_executor_does_not_delay_another(connect, ask):
    stalled = connect(ScriptedPeer(), "Stalled", max_concurrency=40)
    stalled.on |= {"SendMessage": Stall(), "ListTasks": Stall()}
    connect(Hermes(lambda turn: "Done"))
    stuck = [ask("@Stalled wait") for _ in range(40)]
    eventually(
        lambda: sends(stalled) == 40 and any(c.method == "ListTasks" for c in stalled.requests)
    )

    ask("@Hermes go").reaches("answered", result="Done")

    assert all(task.get()["holds_slot"] for task in stuck)


def test_the_same_celery_message_twice_sends_once(
    make_agent, member, room, monkeypatch, django_capture_on_commit_callbacks
):
    sent = []
    monkeypatch.setattr(calls, "send", lambda executor, call: sent.append(call))
    monkeypatch.setattr("delegations.lifecycle.holder.start", lambda: None)
    agent = make_agent()
    task = delegate(member=member, room_id=room.pk, agent_id=agent.pk, task="Go")

    with django_capture_on_commit_callbacks(execute=True):
        for _ in range(2):
            app.tasks[tasks.attend.name].apply([str(agent.executor_id)], throw=True)

    task.refresh_from_db()
    assert (len(sent), task.state, task.attempt, task.tokens.count()) == (1, "sending", 1, 1)


def test_a_cut_call_is_followed_to_its_result(proxied, ask):
    task = ask()
    turn = proxied.next_turn()
    task.reaches("running")
    proxied.proxy.cut()
    eventually(lambda: "SubscribeToTask" in proxied.requests)
    turn.finish("Done")

    task.reaches("answered", result="Done")
    assert len(proxied.turns) == 1


def test_an_unreachable_agent_is_rechecked_and_keeps_its_access(proxied, ask):
    task = ask()
    turn = proxied.next_turn()
    task.reaches("running")
    proxied.proxy.stop()
    task.reaches("rechecking", note="unreachable", holds_slot=True)
    assert turn.call("contribute", kind="message", body="Still here")["ok"]

    proxied.proxy.start()
    proxied.token, token = "rotated", proxied.token
    task.post("reconcile")
    task.reaches("rechecking", note="unauthorized")

    proxied.token = token
    turn.finish("Done")
    task.post("reconcile")
    task.reaches("answered", result="Done")


def test_a_lost_task_keeps_its_slot_until_it_is_sent_again(connect, ask):
    hermes = connect(Hermes(), max_concurrency=1)
    task = ask()
    lost = hermes.next_turn()
    task.reaches("running")
    hermes.restart()
    task.reaches("rechecking", note="task_not_found", holds_slot=True, action="send_again")

    again, twice = task.post("send-again").json(), task.post("send-again").json()

    assert again["id"] == twice["id"] != task.id
    task.reaches("canceled", holds_slot=False, stop="not_running")
    fresh = hermes.next_turn()
    assert fresh.context_id != lost.context_id
    assert lost.call("read_room")["error"] == "credential_revoked"
    fresh.finish("Done")
    Task(task.client, again).reaches("answered")


def test_a_down_endpoint_keeps_its_queue_and_each_task_goes_out_once(connect, ask):
    hermes = connect(Hermes(lambda turn: "Done"), max_concurrency=1)
    hermes.stop()
    waiting = [ask(f"@Hermes Task {number}") for number in range(3)]
    for position, task in enumerate(waiting, 1):
        task.reaches("queued", note="unreachable", queue_position=position)
    eventually(lambda: Agent.objects.get(pk=hermes.agent_id).executor.failures >= 2)
    assert Delegation.objects.get(pk=waiting[0].id).attempt == 1

    hermes.start()

    for task in waiting:
        task.reaches("answered")
    assert [turn.text[-1] for turn in hermes.turns] == ["0", "1", "2"]


def test_a_rate_limited_send_waits_and_goes_out_once(connect, ask):
    hermes = connect(Hermes(lambda turn: "Done"))
    hermes.rate_limit = 0
    task = ask()
    task.reaches("queued", note="rate_limited")
    hermes.rate_limit = 60
    task.reaches("answered")
    assert len(hermes.turns) == 1


def test_a_proxy_that_answers_502_costs_one_uncertain_task_not_the_queue(proxied, ask):
    proxied.stop()
    ask().reaches("delivery_uncertain")
    later = ask()
    later.reaches("queued", note="unreachable")

    proxied.start()
    proxied.next_turn(timeout=30).finish("Done")
    later.reaches("answered")


@pytest.mark.slow
def test_fifty_tasks_on_stock_hermes_never_trip_its_rate_limit(connect, ask):
    def slow(turn):
        turn.done.wait(1.5 + len(turn.text) % 3)
        return "Done"

    hermes = connect(Hermes(slow))
    started = [ask("@Hermes " + "x" * number) for number in range(1, 51)]
    for task in started:
        task.reaches("answered", timeout=170)
    assert (len(hermes.turns), hermes.rate_limited) == (50, 0)
