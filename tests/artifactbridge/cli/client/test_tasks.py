import json
import signal
from types import SimpleNamespace

import httpx
import pytest

from rooms.actions import create_room
from tests.peers.hermes import Hermes
from tests.peers.proxy import Proxy
from tests.processes import Server, eventually

DELEGATE = ["delegate", "--room", "launch  PLAN", "--agent", "@hermes"]


def read_until(stream, text):
    assert any(text in line for line in stream)


@pytest.mark.usefixtures("room")
def test_waiting_shows_progress_a_question_and_then_the_result(cli, hermes):
    waiting = cli.start(*DELEGATE, "--wait", "Sum", "up")
    turn = hermes.next_turn()
    assert turn.text.endswith("Sum up")
    read_until(waiting.stderr, "Hermes · Running")
    turn.finish("[INPUT_REQUIRED] How long?")
    out, err = cli.finish(waiting, code=5)
    assert out == "How long?\n"

    [task] = cli.json("tasks", "list", "--state", "Needs input", "--mine", "--agent", "Hermes")
    assert f"artifactbridge tasks answer {task['id']}" in err
    answering = cli.start("tasks", "answer", task["url"], "--wait", "Short")
    hermes.next_turn().finish("**Café** ☕\n\x1b]0;title\x07Done")
    assert cli.finish(answering)[0] == "**Café** ☕\n\ufffd]0;title\ufffdDone\n"
    assert cli.run("tasks", "show", task["id"])[0].startswith("State:      Answered\n")


def test_it_exits_by_outcome(cli, hermes, room):
    failing = cli.start(*DELEGATE, "--wait", "--json", "One")
    hermes.next_turn().fail()
    failed = json.loads(cli.finish(failing, code=3)[0])
    assert failed["state"] == "failed"

    again = cli.json("tasks", "send-again", failed["id"], "--timeout", 0, code=6)
    waiting = cli.start("tasks", "show", again["id"], "--wait")
    read_until(waiting.stderr, "Hermes")
    assert cli.json("tasks", "cancel", again["id"])["state"] == "canceled"
    assert "Canceled" in cli.finish(waiting, code=4)[1]


def test_ctrl_c_leaves_the_task_running_and_a_lost_task_ends_the_wait(cli, hermes, room):
    waiting = cli.start(*DELEGATE, "--wait", "One")
    read_until(waiting.stderr, "Running")
    waiting.send_signal(signal.SIGINT)
    assert "The task goes on" in cli.finish(waiting, code=130)[1]
    task = room.delegations.get(state="running")

    hermes.restart()
    assert "tasks send-again" in cli.run("tasks", "show", task.pk, "--wait", code=7)[1]


def test_a_post_whose_reply_is_lost_is_retried_and_starts_one_task(
    cli, server, hermes, room, running
):
    proxy = running(Proxy(SimpleNamespace(token=None, port=server.port)))
    proxy.time_out(after=0)
    arguments = *DELEGATE, "--idempotency-key", "nightly-7", "Once"
    sending = cli.start(*DELEGATE, "Once", ARTIFACTBRIDGE_URL=proxy.url)
    eventually(room.delegations.exists)
    proxy.forward()
    assert cli.finish(sending)[0] == f"{room.delegations.get().pk}\n"

    assert cli.run(*arguments)[0] == cli.run(*arguments)[0]
    assert room.delegations.count() == 2


def test_names_are_never_guessed(cli, member, room, make_agent):
    make_agent("Hermes")
    assert "Did you mean “Hermes”?" in cli.error(*DELEGATE[:4], "Hermis", "Go")
    twin = create_room(member=member, title="Launch Plan")
    error = cli.json(*DELEGATE, "Go", code=1)["error"]
    assert error["code"] == "ambiguous_name"
    assert str(twin.pk) in error["message"]
    assert not room.delegations.exists()


@pytest.mark.slow
def test_waiting_survives_a_server_restart(cli, tmp_path):
    with Server(tmp_path) as own, Hermes() as hermes:
        added = own.run("add-member", "a@example.com", "--workspace", "W", "--admin", "--json")
        token = json.loads(added)["token"]
        cli.variables = {"ARTIFACTBRIDGE_URL": own.url, "ARTIFACTBRIDGE_TOKEN": token}
        httpx.post(
            f"{own.url}/api/v1/agents",
            json={"name": "Hermes", "url": hermes.url, "bearer_token": hermes.token},
            headers={"Authorization": f"Bearer {token}"},
            timeout=60,
        ).raise_for_status()
        cli.run("rooms", "create", "Launch plan")

        waiting = cli.start(*DELEGATE, "--wait", "Sum up")
        turn = hermes.next_turn()
        read_until(waiting.stderr, "Running")
        own.kill()
        read_until(waiting.stderr, "Still waiting")
        turn.finish("Done while you were away")
        own.start()
        assert cli.finish(waiting)[0] == "Done while you were away\n"
        assert len(hermes.tasks) == 1
