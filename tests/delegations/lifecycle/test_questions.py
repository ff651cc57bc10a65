from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.peers.hermes import Hermes
from tests.peers.proxy import Proxy
from tests.peers.scripted import ScriptedPeer
from tests.peers.sdk_agent import SdkAgent
from tests.peers.wire import RpcError, render_task
from tests.work import Task


def asked(agent, task, question="Which quarter?"):
    turn = agent.next_turn()
    turn.finish(f"[INPUT_REQUIRED] {question}")
    task.reaches("needs_input", question=question, holds_slot=False)
    return turn


@pytest.mark.parametrize("kind", [Hermes, SdkAgent])
def test_any_participants_answer_resumes_with_a_new_token(connect, ask, rest, colleague, kind):
    agent = connect(kind())
    task = ask("@Hermes Report the sales")
    first = asked(agent, task)
    assert first.call("read_room")["error"] == "delegation_not_active"

    rest(colleague).post(f"/delegations/{task.id}/answer", json={"body": "The third"})

    second = agent.next_turn()
    assert second.context_id == first.context_id
    assert (second.task_id == first.task_id) == (kind is SdkAgent)
    assert all(part in second.text for part in ["Report the sales", "Which quarter?", "The third"])
    assert first.call("read_room")["error"] == "generation_stale"
    assert second.call("read_brief")["questions_and_answers"][1]["body"] == "The third"
    second.finish("Up 4%")
    task.reaches("answered", result="Up 4%", generation=2, question=None)
    [question], [answer] = task.events("question"), task.events("answer")
    assert answer["in_reply_to_id"] == question["id"]


def test_a_conforming_agent_can_ask_twice(connect, ask):
    agent = connect(SdkAgent())
    task = ask()
    for question in ["First?", "Second?"]:
        asked(agent, task, question)
        task.post("answer", body="Yes")
    agent.next_turn().finish("Done")
    task.reaches("answered", generation=3)
    assert [event["body"] for event in task.events("question")] == ["First?", "Second?"]


def test_two_answers_at_once_resume_once(hermes, ask):
    task = ask()
    asked(hermes, task)

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda n: task.post("answer", body=f"Answer {n}"), range(4)))

    assert sorted(reply.status_code for reply in replies) == [200, 409, 409, 409]
    hermes.next_turn().finish("Done")
    task.reaches("answered", generation=2)
    assert (len(hermes.turns), len(task.events("answer"))) == (2, 1)


@pytest.mark.parametrize("mishap", ["sweep", "restart"])
def test_a_question_outlives_hermes_memory_of_it(hermes, ask, mishap):
    task = ask()
    asked(hermes, task)
    getattr(hermes, mishap)()
    assert task.post("reconcile").json()["state"] == "needs_input"

    task.post("answer", body="The third")
    hermes.next_turn().finish("Done")
    task.reaches("answered")


def test_a_resume_whose_call_is_cut_finds_its_new_task_not_the_swept_one(connect, ask, running):
    proxies = []
    hermes = connect(Hermes(), via=lambda peer: proxies.append(Proxy(peer)) or proxies[0])
    task = ask()
    asked(hermes, task)
    hermes.sweep()
    proxies[0].time_out(after=0, methods=["SendMessage"])

    task.post("answer", body="The third")
    turn = hermes.next_turn()
    task.reaches("running")
    turn.finish("Done")
    task.reaches("answered", result="Done")


def test_hermes_turn_cap_does_not_end_the_conversation(hermes, ask):
    task = ask()
    for number in range(7):
        asked(hermes, task, f"Question {number}?")
        task.post("answer", body=f"Answer {number}")
    last = hermes.next_turn()
    last.finish("Done")

    task.reaches("answered", generation=8)
    assert len({turn.context_id for turn in hermes.turns}) == 2
    assert all(f"Answer {number}" in last.text for number in range(7))


@pytest.mark.parametrize("code", [-32001, -32004])
def test_a_resume_that_the_peer_cannot_continue_starts_a_fresh_context(connect, ask, code):
    def send(params):
        message = params["message"]
        if "taskId" in message:
            return RpcError(code)
        if "The third" in message["parts"][0]["text"]:
            return {"task": render_task("new", message["contextId"], "COMPLETED", "Done")}
        return {"task": render_task("old", message["contextId"], "INPUT_REQUIRED", "Which?")}

    peer = connect(ScriptedPeer())
    peer.on["SendMessage"] = send
    task = ask()
    task.reaches("needs_input")
    task.post("answer", body="The third")

    task.reaches("answered", result="Done")
    first, refused, fresh = [
        call.params["message"]["contextId"]
        for call in peer.requests
        if call.method == "SendMessage"
    ]
    assert first == refused != fresh


def test_a_mention_answers_an_open_question_when_asked_to(hermes, ask):
    task = ask()
    asked(hermes, task)
    assert ask("@Hermes The third", answers_questions=True).id == task.id
    assert "The third" in hermes.next_turn().text


def follow_up(task, client, body="Make it shorter"):
    response = client.post(f"/delegations/{task.id}/follow-up", json={"body": body})
    assert response.status_code == 201, response.text
    return Task(client, response.json())


def test_a_follow_up_quotes_the_result_and_continues_an_idle_conversation(
    hermes, ask, rest, member, colleague
):
    task = ask("@Hermes Write the intro")
    first = hermes.next_turn()
    assert task.post("follow-up", body="Too soon").status_code == 409
    first.finish("A long intro")
    task.reaches("answered")

    shorter = follow_up(task, rest(member))
    second = hermes.next_turn()
    follow_up(task, rest(member), "And a title")
    while_busy = hermes.next_turn()
    second.finish("Short")
    shorter.reaches("answered", result="Short", follows_id=task.id)
    follow_up(shorter, rest(colleague))

    assert "> A long intro" in second.text
    assert second.context_id == first.context_id
    assert first.context_id not in {while_busy.context_id, hermes.next_turn().context_id}
