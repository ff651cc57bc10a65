import pytest

from .fleet import FleetReceiver
from .selftest import Recorder, card_of, eventually, message, rpc


@pytest.fixture
def inbox():
    with Recorder(lambda name, body: (200, {})) as server:
        yield server


def send(receiver, text="Go", context_id="c1"):
    answer = rpc(receiver, "SendMessage", message(text, context_id), path="/jsonrpc")
    return answer if isinstance(answer, int) else answer["message"]["parts"][0]["text"]


def replies(inbox):
    return [body["params"]["message"]["parts"][0]["text"] for _, body, _ in inbox.calls]


def test_a_receipt_then_three_tries_under_one_id(inbox):
    inbox.answer = lambda name, body: (503, {})
    with FleetReceiver(retry_pauses=(0, 0)) as receiver:
        receiver.configure(inbox.url, "secret")
        assert card_of(receiver)["url"] == f"{receiver.url}/jsonrpc"
        assert rpc(receiver, "GetTask", {}, path="/jsonrpc") == -32601
        assert send(receiver).endswith("[queued]")
        receiver.next_turn().finish("Done")
    assert replies(inbox) == ["Done"] * 3
    assert len({body["id"] for _, body, _ in inbox.calls}) == 1
    assert inbox.calls[0][2]["Authorization"] == "Bearer secret"


def test_handshake_busy_error_and_crash(inbox):
    with FleetReceiver(name="opencode", max_turns=1, busy_wait=0) as receiver:
        receiver.configure(inbox.url, None)
        send(receiver, "[A2A HANDSHAKE] Hello", "handshake:repo")
        eventually(lambda: len(inbox.calls) == 1)
        send(receiver)
        turn = receiver.next_turn()
        assert send(receiver) == -32001
        send(receiver, context_id="c2")
        eventually(lambda: len(inbox.calls) == 2)
        turn.fail()
        send(receiver)
        lost = receiver.next_turn()
        receiver.restart()
        assert lost.done.wait(10)
    assert [reply.split()[0] for reply in replies(inbox)] == ["Role:", "[busy]", "[error]"]


def test_a_context_runs_one_turn_at_a_time_and_a_turn_times_out(inbox):
    with FleetReceiver(turn_timeout=0.02) as receiver:
        receiver.configure(inbox.url, None)
        send(receiver)
        send(receiver)
        eventually(lambda: len(inbox.calls) == 2)
    assert replies(inbox) == ["[error] claude-code turn timed out after 0.02s"] * 2


def test_the_hermes_node_replies_in_place():
    with FleetReceiver(lambda turn: turn.text.upper(), synchronous=True) as node:
        assert [send(node, "one"), send(node, "two")] == ["ONE", "TWO"]
