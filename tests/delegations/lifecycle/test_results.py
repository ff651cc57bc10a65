from tests.peers.sdk_agent import SdkAgent


def test_the_final_reply_becomes_the_one_result(hermes, ask):
    task = ask("@Hermes Sum up")
    turn = hermes.next_turn()
    task.reaches("running")
    turn.finish("All **done**.")

    task.reaches("answered", result="All **done**.", holds_slot=False, note=None)
    [result] = task.events("task_result")
    assert result["author"] == {"kind": "agent", "name": "Hermes"}
    assert [step["name"] for step in task.timeline()] == [
        "queued",
        "sending",
        "running",
        "answered",
    ]


def test_an_agent_on_the_official_sdk_answers(connect, ask):
    agent = connect(SdkAgent())
    task = ask()
    task.reaches("running")
    agent.next_turn().finish("Done")
    task.reaches("answered", result="Done")
